/* One step of the decoder over the rows of several windows, so that its weights are read once. */
#ifndef ASR_DECODE_BATCH_H
#define ASR_DECODE_BATCH_H

#include "decode/steering/copying.h"
#include "models/layers/decoder_state.h"

/* Constrains a window's hypotheses to its audio. With {0} they are free. */
typedef struct {
    KeyWindow keys;
    int speech_end; /* the encoder position that attention must reach before the end token */
    int32_t end_token;
} AttentionConstraint;

typedef struct {
    int window_count, row_count, query_count;
    int *offsets;
    const CrossKv **cross_kvs;
    AttentionConstraint *constraints;
    KeyWindow *key_windows;
    int *reached; /* of each row */
    int32_t *tokens, *positions;
    CacheView *views;
    Query *queries;
    int32_t *query_rows;
    CopyPlace *copy_places; /* of each query */
    DecoderState *state;    /* of the window being added */
} Batch;

/* Room for so many windows, each with so many rows and queries. Call batch_free even on failure. */
bool batch_init(Batch *batch, int windows, int rows, int queries, Error *error);
void batch_free(Batch *batch);

void batch_clear(Batch *batch);

/* The rows that follow belong to this window. */
void batch_add_window(Batch *batch, DecoderState *state, AttentionConstraint constraint);

/* Feeds a token to a hypothesis, and returns its row. */
int batch_add_token(Batch *batch, int hypothesis, int position, int32_t token);

/* An empty query about the token after a row, for the caller to fill in. */
Query *batch_add_query(Batch *batch, int row);

/* Lets the answer to the latest query be copied. */
static inline void batch_let_copy(Batch *batch, CopyPlace place)
{
    batch->copy_places[batch->query_count - 1] = place;
}

/* Answers the queries. `probe` is optional. */
void batch_run(Batch *batch, Context *context, const Transformer *model,
               const AttentionProbe *probe);

#endif
