/* The part of a slot's work that comes before any search. */
#ifndef ASR_DECODE_ENCODER_H
#define ASR_DECODE_ENCODER_H

#include "decode/slot.h"
#include "models/layers/views.h"

/* Runs the encoder on the window, with the slot's padding. The result is in the context's arena. */
Encoding slot_encode(Slot *slot, Context *context);

/* The same for several, in a family that pads nothing. */
Encoding slots_encode(Slot *const *slots, int count, Context *context);

/* Stores what a Transformer decoder reads of the audio. `spans` are those of any tokens that have
 * been drafted already. */
TokenCount slot_cache_audio(Slot *slot, Context *context, Encoding encoding, const CtcSpan *spans,
                            int span_count);

static inline bool slot_copies(const Slot *slot)
{
    return slot->model->network->config.copies && (slot->window.source || slot->window.phrases);
}

#endif
