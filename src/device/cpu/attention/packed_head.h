/* One head's keys and values, packed like weights, so that both products run on the int8 kernel. */
#ifndef ASR_DEVICE_CPU_ATTENTION_PACKED_HEAD_H
#define ASR_DEVICE_CPU_ATTENTION_PACKED_HEAD_H

#include "device/cpu/cpu.h"

/* Queries scored at once: few enough that their scores stay near the core. */
enum { SCORE_ROWS = 10 };

typedef struct {
    int length, size;
    char *panels;  /* a column for each key */
    float *scales; /* [size]: taken out of the keys, and put into the queries */
} PackedKeys;

typedef struct {
    PackedKeys keys;
    char *values; /* a column for each dimension, centred, since neighbouring frames are alike */
} PackedHead;

/* Sizes are multiples of 64, and `storage` must be aligned to that. */
size_t packed_keys_size(int length, int size);
size_t packed_head_size(int length, int size);
PackedKeys packed_keys_at(void *storage, int length, int size);
PackedHead packed_head_at(void *storage, int length, int size);

/* Scratch for packing, and for SCORE_ROWS queries. */
typedef struct {
    View scores, out;
    RowBlock *rows;
} HeadScratch;

size_t head_scratch_size(int length, int size);
HeadScratch head_scratch_at(void *scratch, int length, int size);

void packed_keys_fill(const Kernels *kernels, PackedKeys packed, View keys, HeadScratch space);
void packed_head_fill(const Kernels *kernels, PackedHead head, View keys, View values,
                      HeadScratch space);

/* Leaves unscaled scores in `space`, of `count` keys from `first`, which must begin a panel. They
 * are true but for a constant in each row. */
void packed_keys_score(const Kernels *kernels, PackedKeys keys, int first, int count, View queries,
                       int rows, HeadScratch space);

/* out = softmax(scores / sqrt(size)) values, for the scores in `space`. */
void packed_head_mix(const Kernels *kernels, PackedHead head, int rows, View out,
                     HeadScratch space);

#endif
