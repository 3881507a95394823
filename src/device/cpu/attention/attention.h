/* Attention in floats, for one head and one tile of queries. */
#ifndef ASR_DEVICE_CPU_ATTENTION_ATTENTION_H
#define ASR_DEVICE_CPU_ATTENTION_ATTENTION_H

#include "device/cpu/cpu.h"

enum { QUERY_TILE = 100 };

/* Queries whose relative scores are made at once. Each needs other distances, and all get all. */
enum { RELATIVE_ROWS = 24 };

static inline size_t relative_scratch(int length)
{
    return sizeof(float) * RELATIVE_ROWS * (length + RELATIVE_ROWS);
}

typedef struct {
    View queries, keys, values, out;
    int rows, length, size; /* queries, keys, and the head's width */
    /* The keys that the first query sees. Each later one's lie one further on. */
    int first_begin, first_end;
    SampledKeys sampled;
    /* Optional: see RelativePositions. Distances start at that from the last query to key 0. */
    View relative_queries, distances;
} HeadTile;

/* Raises the sampled keys' scores, of which the softmax will take `scale` times. */
void weigh_samples(SampledKeys sampled, float scale, float *scores, int length);

/* scores[rows][length], scaled and unmasked. Relative positions need relative_scratch more. */
void head_tile_score(const Kernels *kernels, const HeadTile *tile, float *scores);

/* `scores` is scratch of that size. `log_sums` is a column, and may have no data. */
void head_tile_attend(const Kernels *kernels, const HeadTile *tile, float *scores, View log_sums);

/* For a call that is `quantized`. */
bool relative_attention_int8(Device *device, const AttentionCall *call);

/* Tasks run through sequences, then heads, then tiles, so that neighbours read the same keys. */
typedef struct {
    int sequence, head, first_row, rows;
} TilePlace;

int tile_count(Sequences sequences, int heads);
TilePlace tile_place(Sequences sequences, int heads, int task);

#endif
