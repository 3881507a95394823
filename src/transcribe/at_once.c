/* Decoding that is not autoregressive: CTC's best path, Mask-CTC, mask-predict and one pass. */
#include <math.h>

#include "ops/heads.h"
#include "search/refinement.h"
#include "text/vocabulary.h"
#include "transcribe/own_searches.h"

typedef struct {
    Slot *slot;
    Context *context;
    bool finite;
    int peaks[MAX_HYPOTHESIS_LENGTH]; /* for Mask-CTC, the frame of each cell */
} Filler;

bool read_by_ctc(Slot *slot)
{
    Hypothesis *best = &slot->reading.hypotheses[0];
    best->length =
        ctc_best_path(slot->ctc.output, best->tokens, NULL, MAX_HYPOTHESIS_LENGTH, &best->logprob);
    best->score = best->logprob;
    slot->reading.count = 1;
    return true;
}

/* The rows are those of training: see src/train/teacher.h. */
static Tensor decode_drafts(const Filler *filler, const Draft *drafts, int count, int *offsets)
{
    const Transformer *network = filler->slot->model->network;
    bool one_pass = network->config.writer == WRITER_ONE_PASS;
    const Memory *memories[MAX_HYPOTHESES];
    offsets[0] = 0;
    for (int d = 0; d < count; d++) {
        offsets[d + 1] = offsets[d] + drafts[d].length + !one_pass;
        memories[d] = filler->slot->state.memories;
    }
    int32_t *tokens = context_push(filler->context, 2 * sizeof *tokens * offsets[count]);
    if (!tokens) return (Tensor){0};
    int32_t *positions = tokens + offsets[count];
    for (int d = 0; d < count; d++) {
        for (int i = 0, row = offsets[d]; row < offsets[d + 1]; i++, row++) {
            tokens[row] = i < drafts[d].length ? drafts[d].cells[i].token : TOKEN_EOS;
            if (one_pass) tokens[row] = TOKEN_BOS;
            positions[row] = i;
        }
    }
    return transformer_decode(
        filler->context, network,
        &(DecoderInput){{count, offsets}, tokens, positions, .memories = memories});
}

static const float *ctc_at_cell(const Filler *filler, int cell)
{
    const CtcOutput *output = &filler->slot->ctc.output;
    return output->logprobs + (size_t)filler->peaks[cell] * output->vocabulary;
}

/* CTC's runner-up in a cell is most often the right token, so it keeps a say. */
static Tensor weigh_in_ctc(const Filler *filler, Tensor logits, const int32_t *cells)
{
    float weight = (float)filler->slot->window.settings->ctc_weight,
          *values = op_output(filler->context, logits);
    for (int r = 0; values && r < logits.rows; r++) {
        float *row = values + (size_t)r * logits.cols;
        for (int v = FIRST_TEXT_TOKEN; v < logits.cols; v++)
            row[v] = (1 - weight) * row[v] + weight * ctc_at_cell(filler, cells[r])[v];
    }
    return op_input(filler->context, values, logits.rows, logits.cols);
}

static bool fill_draft(Filler *filler, Tensor states, int first_row, Draft *draft)
{
    Context *context = filler->context;
    const Transformer *network = filler->slot->model->network;
    int32_t rows[MAX_HYPOTHESIS_LENGTH] = {0};
    int masks = 0;
    for (int i = 0; i < draft->length; i++) {
        if (draft->cells[i].token == TOKEN_PAD) rows[masks++] = first_row + i;
    }
    Query *queries = masks ? context_push(context, masks * sizeof *queries) : NULL;
    if (!queries) return !masks;
    Query query = {.wanted = 1};
    bans_add_range(&query.bans, 0,
                   network->config.writer == WRITER_ONE_PASS ? TOKEN_EOS : FIRST_TEXT_TOKEN);
    for (int i = 0; i < masks; i++) queries[i] = query;
    Tensor logits = transformer_logits(context, network, states, rows, masks);
    op_answer_queries(context,
                      network->config.writer == WRITER_MASK_CTC ? weigh_in_ctc(filler, logits, rows)
                                                                : logits,
                      queries);
    if (!context_ok(context)) return false;
    for (int i = 0; i < masks; i++) {
        filler->finite &= queries[i].count > 0;
        draft->cells[rows[i] - first_row] = queries[i].candidates[0];
    }
    return filler->finite;
}

static bool fill(void *user, Draft *drafts, int count)
{
    Filler *filler = user;
    ArenaMark mark = filler->context->arena.top;
    int offsets[MAX_HYPOTHESES + 1];
    Tensor states = decode_drafts(filler, drafts, count, offsets);
    bool ok = context_ok(filler->context);
    for (int d = 0; ok && d < count; d++) ok = fill_draft(filler, states, offsets[d], &drafts[d]);
    arena_pop_to(&filler->context->arena, mark);
    return ok;
}

static void mask_all(Draft *draft, int length)
{
    draft->length = length;
    for (int i = 0; i < length; i++) draft->cells[i] = (Candidate){TOKEN_PAD, 0};
}

/* The `width` lengths that are nearest to the expected one. */
static int draft_lengths(double expected, int width, int longest, Draft *drafts)
{
    int count = MIN(width, longest + 1);
    int shortest = (int)lround(fmax(fmin(expected - (count - 1) / 2.0, longest + 1 - count), 0));
    for (int d = 0; d < count; d++) mask_all(&drafts[d], shortest + d);
    return count;
}

/* A text too long for the decoder's positions stays as CTC wrote it. */
static void draft_from_ctc(Filler *filler, int longest, Draft *draft)
{
    const Slot *slot = filler->slot;
    int32_t tokens[MAX_HYPOTHESIS_LENGTH];
    draft->length =
        ctc_best_path(slot->ctc.output, tokens, filler->peaks, MAX_HYPOTHESIS_LENGTH, &(double){0});
    for (int i = 0; i < draft->length; i++) {
        float logprob = ctc_at_cell(filler, i)[tokens[i]];
        bool doubted =
            draft->length <= longest && expf(logprob) < slot->window.settings->mask_threshold;
        draft->cells[i] = (Candidate){doubted ? TOKEN_PAD : tokens[i], logprob};
    }
}

/* Keeps the hypotheses in order, and returns this one's place. `expected` is NAN, or a length that
 * is trusted to about a token. */
static int add_hypothesis(Reading *reading, const Draft *draft, double expected)
{
    Hypothesis made = {0};
    for (const Candidate *cell = draft->cells;
         made.length < draft->length && cell->token != TOKEN_EOS; cell++) {
        made.tokens[made.length++] = cell->token;
        made.logprob += cell->logprob;
    }
    made.score = made.logprob;
    /* As if all were of one length, or leaving a doubtful token out would pay. */
    if (!isnan(expected))
        made.score =
            made.logprob * expected / MAX(made.length, 1) - pow(made.length - expected, 2) / 2;
    int at = reading->count++;
    for (; at && reading->hypotheses[at - 1].score < made.score; at--)
        reading->hypotheses[at] = reading->hypotheses[at - 1];
    reading->hypotheses[at] = made;
    return at;
}

/* A token is placed where the length predictor's count reaches it. */
static void place_tokens(Slot *slot, Context *context, TokenCount count, const Draft *best)
{
    int positions = count.energies.rows;
    float total = 0;
    const float *counts =
        op_count(context, count.energies, (Sequences){1, (int[]){0, positions}}, &total);
    int length = slot->reading.hypotheses[0].length;
    for (int i = 0, t = 0; counts && i < length; i++) {
        while (t < positions - 1 && counts[t] * (float)length < ((float)i + 0.25f) * total) t++;
        slot->emissions.frames[i] = t;
        slot->emissions.probabilities[i] = expf(best->cells[i].logprob);
    }
}

/* Training leaves the last fifth of a row to EOS, so a text that is too long ends there and only
 * the count shows what is missing. */
static bool overflows_row(const TransformerConfig *config, int written, float counted)
{
    return written == config->row_length ||
           (counted > (float)written + 2 && counted > 0.8f * (float)config->row_length);
}

bool read_at_once(Slot *slot, Context *context, TokenCount count)
{
    const Settings *settings = slot->window.settings;
    const TransformerConfig *config = &slot->model->network->config;
    Draft *drafts = context_push(context, settings->beam * sizeof *drafts);
    if (!drafts || !count.totals) return true;
    if (!isfinite(count.totals[0])) return false;
    Filler filler = {slot, context, .finite = true};
    Refinement refinement = {TOKEN_PAD, settings->passes, config->writer == WRITER_CMLM, fill,
                             &filler};
    int longest = MIN(config->decoder.positions - 1, MAX_HYPOTHESIS_LENGTH), drafted = 1;
    double expected = NAN;
    if (config->writer == WRITER_CMLM) {
        expected = count.totals[0] * settings->length_scale;
        drafted = draft_lengths(expected, settings->beam, longest, drafts);
    } else if (config->writer == WRITER_MASK_CTC) {
        draft_from_ctc(&filler, longest, drafts);
    } else {
        mask_all(drafts, config->row_length);
        refinement.passes = 1;
    }
    if (!refine(&refinement, drafts, drafted)) return filler.finite;
    int best = 0;
    for (int d = 0; d < drafted; d++)
        best = add_hypothesis(&slot->reading, &drafts[d], expected) ? best : d;
    slot->reading.unfinished =
        config->writer == WRITER_ONE_PASS
            ? overflows_row(config, slot->reading.hypotheses[0].length, count.totals[0])
            : expected > longest + 0.5;
    place_tokens(slot, context, count, &drafts[best]);
    return true;
}
