/* An encoder that is limited to chunks treats each as a sequence of its own, which recalls some
 * rows from before it. Attention and convolution then need no masks, and a stream runs the same
 * code. */
#ifndef ASR_MODELS_LAYERS_CHUNKS_H
#define ASR_MODELS_LAYERS_CHUNKS_H

#include "base/buffer.h"
#include "ops/ops.h"

typedef enum { RECALL_KEYS, RECALL_VALUES, RECALL_FILTERED, RECALL_KINDS } Recall;

/* What a stream keeps from one chunk to the next. Start from {0}. */
typedef struct {
    int position;  /* of the next chunk */
    Buffer *tails; /* [layers][RECALL_KINDS]: the latest rows */
    int layers;
} ChunkMemory;

/* Starts a new stream. False if memory has run out. */
bool chunk_memory_reset(ChunkMemory *memory, int layers);
void chunk_memory_free(ChunkMemory *memory);

typedef struct {
    Sequences pieces;
    const int *earlier;  /* the rows of each piece's own sequence before it */
    ChunkMemory *memory; /* for one piece of a stream; else NULL */
} Chunks;

Chunks chunks_cut(Context *context, Sequences sequences, int size, ChunkMemory *memory);

/* Each piece of x after up to `reach` rows before it. `recalled` gets the result's sequences. */
Tensor chunks_recall(Context *context, const Chunks *chunks, Tensor x, int reach, int layer,
                     Recall kind, Sequences *recalled);

/* Drops those earlier rows again. */
Tensor chunks_trim(Context *context, const Chunks *chunks, Tensor x, Sequences recalled);

#endif
