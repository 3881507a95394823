/* Decides whether a window gets another attempt: with more room, all its padding, or more warmth.
 */
#ifndef ASR_TRANSCRIBE_REVIEW_FALLBACK_H
#define ASR_TRANSCRIBE_REVIEW_FALLBACK_H

#include "decode/slot.h"

Attempt fallback_first_attempt(const Model *model, const Window *window);

/* For a slot that has made an attempt. If another is due, it sets `next`. Otherwise it leaves the
 * result that stands in the slot. `kept` is its own, from one attempt at a window to the next. */
bool fallback_retries(Slot *slot, DecodeResult *kept, Attempt *next);

/* Whether the model has shown that it expects speech in the window. */
bool slot_expects_speech(const Slot *slot);

/* Whether the model both expects no speech and doubts what it wrote. */
bool result_is_silence(const DecodeResult *result);

bool result_repeats_itself(const DecodeResult *result);

#endif
