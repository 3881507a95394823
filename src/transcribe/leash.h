/* What --attention means for one window. */
#ifndef ASR_TRANSCRIBE_LEASH_H
#define ASR_TRANSCRIBE_LEASH_H

#include "transcribe/batch.h"
#include "transcribe/settings.h"

/* `features` are the encoder's input. */
Leash leash_for(Context *context, const Model *model, const Settings *settings,
                const float *features, int frames);

#endif
