#include "decode/decoders/parallel.h"

#include <math.h>

#include "ops/heads.h"
#include "text/tokenizer/vocabulary.h"

int parallel_longest(const Slot *slot)
{
    return MIN(slot->model->network->config.decoder.positions - 1, MAX_HYPOTHESIS_LENGTH);
}

/* The rows are those of training: the cells, and then EOS. */
static Tensor decode_drafts(const ParallelPass *pass, const Draft *drafts, int count, int *offsets)
{
    const Transformer *network = pass->slot->model->network;
    const CrossKv *cross_kvs[MAX_HYPOTHESES];
    offsets[0] = 0;
    for (int d = 0; d < count; d++) {
        offsets[d + 1] = offsets[d] + drafts[d].length + !pass->fixed_row;
        cross_kvs[d] = pass->slot->state.cross_kvs;
    }
    int32_t *tokens = context_push(pass->context, 2 * sizeof *tokens * offsets[count]);
    if (!tokens) return (Tensor){0};
    int32_t *positions = tokens + offsets[count];
    for (int d = 0; d < count; d++) {
        for (int i = 0, row = offsets[d]; row < offsets[d + 1]; i++, row++) {
            tokens[row] = i < drafts[d].length ? drafts[d].cells[i].token : TOKEN_EOS;
            if (pass->fixed_row) tokens[row] = TOKEN_BOS;
            positions[row] = i;
        }
    }
    return transformer_decode(
        pass->context, network,
        &(DecoderInput){{count, offsets}, tokens, positions, .cross_kvs = cross_kvs});
}

static bool fill_draft(ParallelPass *pass, Tensor states, int first_row, Draft *draft)
{
    Context *context = pass->context;
    const Transformer *network = pass->slot->model->network;
    int32_t rows[MAX_HYPOTHESIS_LENGTH] = {0};
    int masks = 0;
    for (int i = 0; i < draft->length; i++) {
        if (draft->cells[i].token == TOKEN_PAD) rows[masks++] = first_row + i;
    }
    Query *queries = masks ? context_push(context, masks * sizeof *queries) : NULL;
    if (!queries) return !masks;
    Query query = {.wanted = 1};
    bans_add_range(&query.bans, 0, pass->fixed_row ? TOKEN_EOS : FIRST_TEXT_TOKEN);
    for (int i = 0; i < masks; i++) queries[i] = query;
    Tensor logits = transformer_logits(context, network, states, rows, masks);
    op_answer_queries(context, pass->adjust ? pass->adjust(pass, logits, rows) : logits, queries);
    if (!context_ok(context)) return false;
    for (int i = 0; i < masks; i++) {
        pass->finite &= queries[i].count > 0;
        draft->cells[rows[i] - first_row] = queries[i].candidates[0];
    }
    return pass->finite;
}

static bool fill(void *user, Draft *drafts, int count)
{
    ParallelPass *pass = user;
    ArenaMark mark = pass->context->arena.top;
    int offsets[MAX_HYPOTHESES + 1];
    Tensor states = decode_drafts(pass, drafts, count, offsets);
    bool ok = context_ok(pass->context);
    for (int d = 0; ok && d < count; d++) ok = fill_draft(pass, states, offsets[d], &drafts[d]);
    arena_pop_to(&pass->context->arena, mark);
    return ok;
}

void draft_mask_all(Draft *draft, int length)
{
    draft->length = length;
    for (int i = 0; i < length; i++) draft->cells[i] = (Candidate){TOKEN_PAD, 0};
}

/* Keeps the hypotheses in order, and returns this one's place. */
static int add_hypothesis(DecodeResult *result, const Draft *draft, double expected)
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
    int at = result->count++;
    for (; at && result->hypotheses[at - 1].score < made.score; at--)
        result->hypotheses[at] = result->hypotheses[at - 1];
    result->hypotheses[at] = made;
    return at;
}

/* A token is placed where the length predictor's count reaches it. */
static void place_tokens(Slot *slot, Context *context, TokenCount count, const Draft *best)
{
    int positions = count.energies.rows;
    float total = 0;
    const float *counts =
        op_count(context, count.energies, (Sequences){1, (int[]){0, positions}}, &total);
    int length = slot->result.hypotheses[0].length;
    for (int i = 0, t = 0; counts && i < length; i++) {
        while (t < positions - 1 && counts[t] * (float)length < ((float)i + 0.25f) * total) t++;
        slot->emissions.frames[i] = t;
        slot->emissions.probabilities[i] = expf(best->cells[i].logprob);
    }
}

bool parallel_decode(ParallelPass *pass, Draft *drafts, int draft_count, TokenCount count)
{
    pass->finite = true;
    Refinement refinement = {TOKEN_PAD, pass->passes, pass->remasks, fill, pass};
    if (!refine(&refinement, drafts, draft_count)) return pass->finite;
    int best = 0;
    for (int d = 0; d < draft_count; d++)
        best = add_hypothesis(&pass->slot->result, &drafts[d], pass->expected) ? best : d;
    place_tokens(pass->slot, pass->context, count, &drafts[best]);
    return true;
}
