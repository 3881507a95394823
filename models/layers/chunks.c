#include "models/layers/chunks.h"

#include <stdlib.h>

bool chunk_memory_reset(ChunkMemory *memory, int layers)
{
    chunk_memory_free(memory);
    memory->tails = calloc(layers, RECALL_KINDS * sizeof *memory->tails);
    if (memory->tails) memory->layers = layers;
    return memory->tails;
}

void chunk_memory_free(ChunkMemory *memory)
{
    for (int i = 0; i < memory->layers * RECALL_KINDS; i++) buffer_free(&memory->tails[i]);
    free(memory->tails);
    *memory = (ChunkMemory){0};
}

Chunks chunks_cut(Context *context, Sequences sequences, int size, ChunkMemory *memory)
{
    int count = 0;
    for (int s = 0; s < sequences.count; s++) count += howmany(sequence_length(sequences, s), size);
    int *offsets = context_push(context, (2 * count + 1) * sizeof *offsets);
    if (!offsets) return (Chunks){sequences, NULL, NULL};
    int *earlier = offsets + count + 1, piece = 0;
    for (int s = 0; s < sequences.count; s++) {
        for (int row = 0; row < sequence_length(sequences, s); row += size, piece++) {
            offsets[piece] = sequences.offsets[s] + row;
            earlier[piece] = row + (memory ? memory->position : 0);
        }
    }
    offsets[count] = sequences.offsets[sequences.count];
    return (Chunks){{count, offsets}, earlier, memory};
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

Tensor chunks_recall(Context *context, const Chunks *chunks, Tensor x, int reach, int layer,
                     Recall kind, Sequences *recalled)
{
    Sequences pieces = *recalled = chunks->pieces;
    int *offsets = context_push(context, (pieces.count + 1) * sizeof *offsets);
    if (!offsets) return x;
    offsets[0] = 0;
    for (int p = 0; p < pieces.count; p++)
        offsets[p + 1] = offsets[p] + MIN(chunks->earlier[p], reach) + sequence_length(pieces, p);
    recalled->offsets = offsets;
    if (chunks->memory)
        return follow_tail(context, &chunks->memory->tails[layer * RECALL_KINDS + kind], x, reach);
    int32_t *rows = context_push(context, offsets[pieces.count] * sizeof *rows);
    for (int p = 0; rows && p < pieces.count; p++) {
        for (int row = offsets[p]; row < offsets[p + 1]; row++)
            rows[row] = pieces.offsets[p + 1] - (offsets[p + 1] - row);
    }
    return op_gather(context, x, rows, offsets[pieces.count]);
}

Tensor chunks_trim(Context *context, const Chunks *chunks, Tensor x, Sequences recalled)
{
    Sequences pieces = chunks->pieces;
    int32_t *rows = context_push(context, pieces.offsets[pieces.count] * sizeof *rows);
    for (int p = 0; rows && p < pieces.count; p++) {
        for (int row = pieces.offsets[p]; row < pieces.offsets[p + 1]; row++)
            rows[row] = recalled.offsets[p + 1] - (pieces.offsets[p + 1] - row);
    }
    return op_gather(context, x, rows, pieces.offsets[pieces.count]);
}
