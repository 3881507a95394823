/* What --attention means for one window. */
#ifndef ASR_TRANSCRIBE_LEASH_H
#define ASR_TRANSCRIBE_LEASH_H

#include "transcribe/batch.h"
#include "transcribe/settings.h"

/* `features` are the encoder's input. The leash points into `storage`, which it overwrites. */
Leash leash_for(Context *context, const Model *model, const Settings *settings,
                const float *features, int frames, Buffer *storage);

#endif
