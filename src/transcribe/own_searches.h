/* The decoders that read a window in one go, outside the scheduler's batch. Each fills in the
 * hypotheses of the slot's reading, and returns false if the model's output is not finite. Other
 * failures go to the context. */
#ifndef ASR_TRANSCRIBE_OWN_SEARCHES_H
#define ASR_TRANSCRIBE_OWN_SEARCHES_H

#include "models/views.h"
#include "transcribe/slot.h"

bool read_by_ctc(Slot *slot);

/* These two fill in the slot's emissions too. */
bool read_by_transducer(Slot *slot, Context *context, Tensor encoded);
bool read_at_once(Slot *slot, Context *context, TokenCount count);

#endif
