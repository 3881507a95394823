/* What a slot does with its window before any search: it encodes it, and keeps what its decoder
 * reads. */
#ifndef ASR_TRANSCRIBE_LISTENING_H
#define ASR_TRANSCRIBE_LISTENING_H

#include "transcribe/slot.h"

/* A decoder that does not search by token also makes its hypotheses here. False if the model's
 * output is not finite. Other failures go to the context. */
bool slot_hear(Slot *slot, Context *context, PaddingKind padding);

#endif
