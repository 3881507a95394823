/* Parameters and batches by formula. tests/reference/synthetic.py makes the same ones. The
 * benchmark uses these too, so they do without cmocka. */
#ifndef ASR_TESTS_SUPPORT_SYNTHETIC_H
#define ASR_TESTS_SUPPORT_SYNTHETIC_H

#include "train/tasks/recognition/objective.h"

/* Larger than a fresh trainer's, and with no bias at 0 or gain at 1, which would hide mistakes. */
void synthetic_parameters(const Trainer *trainer);

/* Utterance i has `frames[i]` frames and `counts[i]` tokens, which depend on `key + i` alone. */
Examples synthetic_batch(const TransformerConfig *config, uint64_t key, int count,
                         const int *frames, const int *counts);
void synthetic_batch_free(Examples *batch);

#endif
