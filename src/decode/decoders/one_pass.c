/* Writes a row of fixed length in one pass, with EOS after the text. */
#include <math.h>

#include "decode/decoders/parallel.h"

/* Training leaves the last fifth of a row to EOS, so a text that is too long ends there and only
 * the count shows what is missing. */
static bool overflows_row(const TransformerConfig *config, int written, float counted)
{
    return written == config->row_length ||
           (counted > (float)written + 2 && counted > 0.8f * (float)config->row_length);
}

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    const TransformerConfig *config = &slot->model->network->config;
    TokenCount count = slot_cache_audio(slot, context, *encoding, NULL, 0);
    Draft *draft = context_push(context, sizeof *draft);
    if (!draft || !count.totals) return true;
    draft_mask_all(draft, config->row_length);
    ParallelPass pass = {slot, context, .passes = 1, .fixed_row = true, .expected = NAN};
    if (!isfinite(count.totals[0]) || !parallel_decode(&pass, draft, 1, count)) return false;
    slot->result.unfinished =
        overflows_row(config, slot->result.hypotheses[0].length, count.totals[0]);
    return true;
}

const Decoder one_pass_decoder = {
    .options = "",
    .begin = begin,
    .time_tokens = align_by_emissions,
};
