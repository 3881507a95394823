/* Mask-predict (Ghazvininejad et al., 2019), on several lengths at once. */
#include <math.h>

#include "decode/decoders/parallel.h"

static const Decoder *settle(Settings *settings, const Model *model)
{
    if (isnan(settings->length_scale)) settings->length_scale = model->length_scale;
    return &cmlm_decoder;
}

/* The `width` lengths that are nearest to the expected one. */
static int draft_lengths(double expected, int width, int longest, Draft *drafts)
{
    int count = MIN(width, longest + 1);
    int shortest = (int)lround(fmax(fmin(expected - (count - 1) / 2.0, longest + 1 - count), 0));
    for (int d = 0; d < count; d++) draft_mask_all(&drafts[d], shortest + d);
    return count;
}

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    const Settings *settings = slot->window.settings;
    TokenCount count = slot_cache_audio(slot, context, *encoding, NULL, 0);
    Draft *drafts = context_push(context, settings->beam * sizeof *drafts);
    if (!drafts || !count.totals) return true;
    if (!isfinite(count.totals[0])) return false;
    ParallelPass pass = {slot, context, settings->passes, .remasks = true,
                         .expected = count.totals[0] * settings->length_scale};
    int longest = parallel_longest(slot);
    slot->result.unfinished = pass.expected > longest + 0.5;
    return parallel_decode(&pass, drafts,
                           draft_lengths(pass.expected, settings->beam, longest, drafts), count);
}

const Decoder cmlm_decoder = {
    .options = " beam nbest passes length-scale ",
    .settle = settle,
    .begin = begin,
    .time_tokens = align_by_emissions,
};
