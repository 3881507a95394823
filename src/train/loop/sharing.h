/* Sums the ranks' gradients, a bucket at a time, while the backward pass goes on. It reaches the
 * parameters from the last to the first, so the buckets are taken from the end. */
#ifndef ASR_TRAIN_LOOP_SHARING_H
#define ASR_TRAIN_LOOP_SHARING_H

#include "train/loop/trainer.h"

/* The next backward pass is this rank's last before an update. */
void sharing_expect_last_pass(Trainer *trainer);

/* Every rank calls this once for each update, whether or not it had a batch, and whether or not
 * that failed. */
void sharing_finish(Trainer *trainer);

/* Replaces them with their sums over the ranks. */
void sharing_sum_losses(Losses *losses, double *work);

#endif
