/* One head of one sequence in an AttentionMap. */
#ifndef ASR_DEVICE_CPU_ATTENTION_MAPS_H
#define ASR_DEVICE_CPU_ATTENTION_MAPS_H

#include <math.h>

#include "device/cpu/cpu.h"

typedef struct {
    View values, grad; /* [rows][length]; `grad` may have no data */
    int first_row, rows, first_key, length;
} HeadMap;

HeadMap head_map(const AttentionMap *map, int sequence, int head);

static inline float *row_of(View view, int row)
{
    return view_from(view, row, 0).data;
}

/* Products of tiny chances would soon be subnormal, and slow. */
static inline float flush(float x)
{
    return fabsf(x) < 1e-18f ? 0 : x;
}

static inline int map_longest(const AttentionMap *map)
{
    return map->cells.cols / map->heads;
}

/* A guided head's penalty for each key, as one query row sees them. */
void guide_penalties(const Kernels *kernels, const Guide *guide, int row, int length, float *out);

/* In place. */
void softmax_row(const Kernels *kernels, float *scores, int length);

/* Adds a filter's view of the row before, which is NULL for the first row, to a row of scores. */
void add_location(const float *filter, int taps, const float *before, int length, float *scores);

#endif
