#include "decode/batch.h"

#include <stdlib.h>

#include "base/buffer.h"

/* A row of Whisper's logits takes 200 kB. */
enum { LOGIT_ROWS_AT_ONCE = 50 };

bool batch_init(Batch *batch, int windows, int rows, int queries, Error *error)
{
    *batch = (Batch){
        .offsets = allocate(windows + 1, sizeof(int), error),
        .cross_kvs = allocate(windows, sizeof(const CrossKv *), error),
        .constraints = allocate(windows, sizeof(AttentionConstraint), error),
        .key_windows = allocate(windows, sizeof(KeyWindow), error),
        .reached = allocate(windows, rows * sizeof(int), error),
        .tokens = allocate(windows, rows * sizeof(int32_t), error),
        .positions = allocate(windows, rows * sizeof(int32_t), error),
        .views = allocate(windows, rows * sizeof(CacheView), error),
        .queries = allocate(windows, queries * sizeof(Query), error),
        .query_rows = allocate(windows, queries * sizeof(int32_t), error),
        .copy_places = allocate(windows, queries * sizeof(CopyPlace), error),
    };
    return batch->offsets && batch->cross_kvs && batch->constraints && batch->key_windows &&
           batch->reached && batch->tokens && batch->positions && batch->views && batch->queries &&
           batch->query_rows && batch->copy_places;
}

void batch_free(Batch *batch)
{
    free(batch->offsets);
    free(batch->cross_kvs);
    free(batch->constraints);
    free(batch->key_windows);
    free(batch->reached);
    free(batch->tokens);
    free(batch->positions);
    free(batch->views);
    free(batch->queries);
    free(batch->query_rows);
    free(batch->copy_places);
    *batch = (Batch){0};
}

void batch_clear(Batch *batch)
{
    batch->window_count = batch->row_count = batch->query_count = 0;
}

void batch_add_window(Batch *batch, DecoderState *state, AttentionConstraint constraint)
{
    batch->state = state;
    batch->constraints[batch->window_count] = constraint;
    batch->key_windows[batch->window_count] = constraint.keys;
    batch->cross_kvs[batch->window_count++] = state->cross_kvs;
}

int batch_add_token(Batch *batch, int hypothesis, int position, int32_t token)
{
    int row = batch->row_count++;
    batch->tokens[row] = token;
    batch->positions[row] = position;
    batch->views[row] = decoder_state_append(batch->state, hypothesis, position);
    batch->offsets[batch->window_count] = batch->row_count;
    return row;
}

Query *batch_add_query(Batch *batch, int row)
{
    batch->query_rows[batch->query_count] = row;
    batch->copy_places[batch->query_count] = (CopyPlace){0};
    batch->queries[batch->query_count] = (Query){0};
    return &batch->queries[batch->query_count++];
}

/* A query that wants no candidates is only scoring, or its hypothesis has no room to go on. */
static void ban_early_ends(Batch *batch)
{
    for (int i = 0, window = 0; i < batch->query_count; i++) {
        int row = batch->query_rows[i];
        while (row >= batch->offsets[window + 1]) window++;
        const AttentionConstraint *constraint = &batch->constraints[window];
        if (batch->queries[i].wanted && batch->reached[row] < constraint->speech_end)
            bans_add_range(&batch->queries[i].bans, constraint->end_token,
                           constraint->end_token + 1);
    }
}

void batch_run(Batch *batch, Context *context, const Transformer *model,
               const AttentionProbe *probe)
{
    ArenaMark before = context->arena.top;
    DecoderInput input = {{batch->window_count, batch->offsets},
                          batch->tokens,
                          batch->positions,
                          .views = batch->views,
                          .cross_kvs = batch->cross_kvs,
                          .probe = probe,
                          .windows = batch->key_windows,
                          .reached = batch->reached};
    Tensor states = transformer_decode(context, model, &input);
    ban_early_ends(batch);
    ArenaMark after_states = context->arena.top;
    for (int first = 0; first < batch->query_count; first += LOGIT_ROWS_AT_ONCE) {
        int count = MIN(LOGIT_ROWS_AT_ONCE, batch->query_count - first);
        Tensor logits =
            transformer_logits(context, model, states, batch->query_rows + first, count);
        if (model->config.copies)
            logits = copy_mix(context, model, states, batch->query_rows + first,
                              batch->copy_places + first, logits);
        op_answer_queries(context, logits, batch->queries + first);
        arena_pop_to(&context->arena, after_states);
    }
    arena_pop_to(&context->arena, before);
}
