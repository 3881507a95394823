/* Mends the text of a model that writes several alphabets, and cannot be told which. */
#ifndef ASR_DECODE_STEERING_SPELLING_RULES_H
#define ASR_DECODE_STEERING_SPELLING_RULES_H

#include "decode/slot.h"

/* Drops the tokens that write nothing, and restores Greek's final sigma. */
void spelling_tidy(const Model *model, Hypothesis *text, Emissions *emissions);

/* If most of a slot's result is in another alphabet than its language's, the tokens that would be.
 * They are in the context's arena. */
Bans spelling_bans(Context *context, const Slot *slot);

#endif
