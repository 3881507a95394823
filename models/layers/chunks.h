/* An encoder that is limited to chunks treats each as a sequence of its own, after some
 * rows of left context. Attention and convolution then need no masks, and a stream runs the same
 * code. */
#ifndef ASR_MODELS_LAYERS_CHUNKS_H
#define ASR_MODELS_LAYERS_CHUNKS_H

#include "base/buffer.h"
#include "ops/ops.h"

typedef enum { TAIL_KEYS, TAIL_VALUES, TAIL_FILTERED, TAIL_KINDS } TailKind;

/* What a stream keeps from one chunk to the next. Start from {0}. */
typedef struct {
    int position;  /* of the next chunk */
    Buffer *tails; /* [layers][TAIL_KINDS]: the latest rows */
    int layers;
} ChunkCache;

/* Starts a new stream. False if memory has run out. */
bool chunk_cache_reset(ChunkCache *cache, int layers);
void chunk_cache_free(ChunkCache *cache);

typedef struct {
    Sequences pieces;
    const int *earlier; /* the rows of each piece's own sequence before it */
    ChunkCache *cache;  /* for one piece of a stream; else NULL */
} Chunks;

Chunks chunks_cut(Context *context, Sequences sequences, int size, ChunkCache *cache);

/* Each piece of x after up to `reach` rows before it. `extended` gets the result's sequences. */
Tensor chunks_prepend(Context *context, const Chunks *chunks, Tensor x, int reach, int layer,
                      TailKind kind, Sequences *extended);

/* Drops those earlier rows again. */
Tensor chunks_trim(Context *context, const Chunks *chunks, Tensor x, Sequences extended);

#endif
