/* Mask-CTC (Higuchi et al., 2020): the decoder redoes the tokens of CTC's best path that it doubts.
 */
#include <math.h>

#include "decode/decoders/parallel.h"
#include "text/tokenizer/vocabulary.h"

typedef struct {
    int count;
    int32_t tokens[MAX_HYPOTHESIS_LENGTH];
    int peaks[MAX_HYPOTHESIS_LENGTH]; /* the frame of each */
} BestPath;

static const Decoder *settle(Settings *settings, const Model *model)
{
    if (isnan(settings->ctc_weight)) settings->ctc_weight = model->ctc_weight;
    return &mask_ctc_decoder;
}

static const float *ctc_at_cell(const Slot *slot, const BestPath *path, int cell)
{
    const CtcOutput *output = &slot->ctc.output;
    return output->logprobs + (size_t)path->peaks[cell] * output->vocabulary;
}

/* CTC's runner-up in a cell is most often the right token, so it keeps a say. */
static Tensor weigh_in_ctc(const ParallelPass *pass, Tensor logits, const int32_t *cells)
{
    float weight = (float)pass->slot->window.settings->ctc_weight,
          *values = op_output(pass->context, logits);
    for (int r = 0; values && r < logits.rows; r++) {
        float *row = values + (size_t)r * logits.cols;
        for (int v = FIRST_TEXT_TOKEN; v < logits.cols; v++)
            row[v] =
                (1 - weight) * row[v] + weight * ctc_at_cell(pass->slot, pass->user, cells[r])[v];
    }
    return op_input(pass->context, values, logits.rows, logits.cols);
}

/* A text too long for the decoder's positions stays as CTC wrote it. */
static void draft_from_path(const Slot *slot, const BestPath *path, Draft *draft)
{
    draft->length = path->count;
    for (int i = 0; i < path->count; i++) {
        float logprob = ctc_at_cell(slot, path, i)[path->tokens[i]];
        bool doubted = path->count <= parallel_longest(slot) &&
                       expf(logprob) < slot->window.settings->mask_threshold;
        draft->cells[i] = (Candidate){doubted ? TOKEN_PAD : path->tokens[i], logprob};
    }
}

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    BestPath path;
    path.count = ctc_best_path(slot->ctc.output, path.tokens, path.peaks, MAX_HYPOTHESIS_LENGTH,
                               &(double){0});
    CtcSpan spans[MAX_HYPOTHESIS_LENGTH];
    for (int i = 0; i < path.count; i++) spans[i] = (CtcSpan){path.peaks[i], path.peaks[i] + 1};
    TokenCount count = slot_cache_audio(slot, context, *encoding, spans, path.count);
    Draft *draft = context_push(context, sizeof *draft);
    if (!draft || !count.totals) return true;
    draft_from_path(slot, &path, draft);
    ParallelPass pass = {slot,
                         context,
                         slot->window.settings->passes,
                         .expected = NAN,
                         .adjust = weigh_in_ctc,
                         .user = &path};
    return isfinite(count.totals[0]) && parallel_decode(&pass, draft, 1, count);
}

const Decoder mask_ctc_decoder = {
    .options = " passes mask-threshold ctc-weight ",
    .needs_ctc = true,
    .settle = settle,
    .begin = begin,
    .time_tokens = align_by_emissions,
};
