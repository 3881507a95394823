/* What --attention means for one window. */
#ifndef ASR_DECODE_STEERING_ATTENTION_CONSTRAINT_H
#define ASR_DECODE_STEERING_ATTENTION_CONSTRAINT_H

#include "decode/batch.h"
#include "decode/settings.h"

/* `features` are the encoder's input. The constraint points into `storage`, which it overwrites. */
AttentionConstraint attention_constraint_for(Context *context, const Model *model,
                                             const Settings *settings, const float *features,
                                             int frames, Buffer *storage);

#endif
