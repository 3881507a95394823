/* The likeliest token of each frame, with repeats merged and blanks dropped. */
#include "decode/decoder.h"

static void search_with_phrases(Slot *slot, Context *context)
{
    CtcOutput output = slot->ctc.output;
    FrameSearch *search = &slot->frames;
    bool ok = frame_search_start(
        search, &(FrameSearchSettings){output.frames, output.blank, .merges_repeats = true,
                                       .phrases = slot->window.phrases,
                                       .phrase_bonus = slot->window.settings->phrase_bonus});
    for (int t = 0; ok && t < output.frames && frame_search_due(search); t++) {
        const float *row = output.logprobs + (size_t)t * output.vocabulary;
        int32_t best = 0;
        for (int32_t token = 1; token < output.vocabulary; token++)
            best = row[token] > row[best] ? token : best;
        FrameAnswer answers[MAX_FRAME_PATHS];
        for (int i = 0; i < MAX_FRAME_PATHS; i++)
            answers[i] = (FrameAnswer){{best, row[best]}, row, 1};
        ok = frame_search_advance(search, answers);
    }
    context_require_memory(context, ok);
    if (ok) frame_search_finish(search, &slot->result.hypotheses[0], &slot->emissions);
}

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    (void)encoding;
    slot->result.count = 1;
    if (slot->window.phrases) {
        search_with_phrases(slot, context);
        return true;
    }
    Hypothesis *best = &slot->result.hypotheses[0];
    *best = (Hypothesis){0};
    best->length = ctc_best_path(slot->ctc.output, best->tokens, slot->emissions.frames,
                                 MAX_HYPOTHESIS_LENGTH, &best->logprob);
    best->score = best->logprob;
    return true;
}

const Decoder ctc_decoder = {
    .options = " phrases ",
    .ctc_share = 1,
    .needs_ctc = true,
    .begin = begin,
    .time_tokens = align_by_emissions,
};
