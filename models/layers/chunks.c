#include "models/layers/chunks.h"

#include <stdlib.h>

bool chunk_cache_reset(ChunkCache *cache, int layers)
{
    chunk_cache_free(cache);
    cache->tails = calloc(layers, TAIL_KINDS * sizeof *cache->tails);
    if (cache->tails) cache->layers = layers;
    return cache->tails;
}

void chunk_cache_free(ChunkCache *cache)
{
    for (int i = 0; i < cache->layers * TAIL_KINDS; i++) buffer_free(&cache->tails[i]);
    free(cache->tails);
    *cache = (ChunkCache){0};
}

Chunks chunks_cut(Context *context, Sequences sequences, int size, ChunkCache *cache)
{
    int count = 0;
    for (int s = 0; s < sequences.count; s++) count += howmany(sequence_length(sequences, s), size);
    int *offsets = context_push(context, (2 * count + 1) * sizeof *offsets);
    if (!offsets) return (Chunks){sequences, NULL, NULL};
    int *earlier = offsets + count + 1, piece = 0;
    for (int s = 0; s < sequences.count; s++) {
        for (int row = 0; row < sequence_length(sequences, s); row += size, piece++) {
            offsets[piece] = sequences.offsets[s] + row;
            earlier[piece] = row + (cache ? cache->position : 0);
        }
    }
    offsets[count] = sequences.offsets[sequences.count];
    return (Chunks){{count, offsets}, earlier, cache};
}

static Tensor follow_tail(Context *context, Buffer *tail, Tensor x, int reach)
{
    const float *values = op_output(context, x);
    if (values) buffer_append(tail, values, tensor_size(x));
    context_require_memory(context, !tail->failed);
    size_t row_size = x.cols * sizeof *values;
    int rows = (int)(tail->size / row_size);
    Tensor joined = op_input(context, (const float *)tail->data, rows, x.cols);
    buffer_consume(tail, MAX(rows - reach, 0) * row_size);
    return joined;
}

Tensor chunks_prepend(Context *context, const Chunks *chunks, Tensor x, int reach, int layer,
                      TailKind kind, Sequences *extended)
{
    Sequences pieces = *extended = chunks->pieces;
    int *offsets = context_push(context, (pieces.count + 1) * sizeof *offsets);
    if (!offsets) return x;
    offsets[0] = 0;
    for (int p = 0; p < pieces.count; p++)
        offsets[p + 1] = offsets[p] + MIN(chunks->earlier[p], reach) + sequence_length(pieces, p);
    extended->offsets = offsets;
    if (chunks->cache)
        return follow_tail(context, &chunks->cache->tails[layer * TAIL_KINDS + kind], x, reach);
    int32_t *rows = context_push(context, offsets[pieces.count] * sizeof *rows);
    for (int p = 0; rows && p < pieces.count; p++) {
        for (int row = offsets[p]; row < offsets[p + 1]; row++)
            rows[row] = pieces.offsets[p + 1] - (offsets[p + 1] - row);
    }
    return op_gather(context, x, rows, offsets[pieces.count]);
}

Tensor chunks_trim(Context *context, const Chunks *chunks, Tensor x, Sequences extended)
{
    Sequences pieces = chunks->pieces;
    int32_t *rows = context_push(context, pieces.offsets[pieces.count] * sizeof *rows);
    for (int p = 0; rows && p < pieces.count; p++) {
        for (int row = pieces.offsets[p]; row < pieces.offsets[p + 1]; row++)
            rows[row] = extended.offsets[p + 1] - (pieces.offsets[p + 1] - row);
    }
    return op_gather(context, x, rows, pieces.offsets[pieces.count]);
}
