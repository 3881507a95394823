/* The likeliest token of each frame, with repeats merged and blanks dropped. */
#include "decode/decoder.h"

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    (void)context, (void)encoding;
    Hypothesis *best = &slot->result.hypotheses[0];
    *best = (Hypothesis){0};
    best->length = ctc_best_path(slot->ctc.output, best->tokens, slot->emissions.frames,
                                 MAX_HYPOTHESIS_LENGTH, &best->logprob);
    best->score = best->logprob;
    slot->result.count = 1;
    return true;
}

const Decoder ctc_decoder = {
    .options = "",
    .ctc_share = 1,
    .needs_ctc = true,
    .begin = begin,
    .time_tokens = align_by_emissions,
};
