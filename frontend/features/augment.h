/* Variations on a recording, for training. Safe to use from several threads. */
#ifndef ASR_FRONTEND_FEATURES_AUGMENT_H
#define ASR_FRONTEND_FEATURES_AUGMENT_H

#include "base/error.h"

/* How many samples `count` become when played `factor` times as fast. */
size_t augment_speed_length(size_t count, double factor);

/* Fills `out` with that many. The pitch changes by the same factor. */
bool augment_speed(const float *samples, size_t count, double factor, float *out, Error *error);

/* SpecAugment. Each mask's width is uniform from 0 to its limit. */
typedef struct {
    int frequency_masks, frequency_width;
    double time_masks_per_second; /* a fraction of a mask is a chance of one more */
    int time_width;               /* in frames, and never over a fifth of them */
} MaskPolicy;

/* Zeroes bands of [frames][bins] that depend on `key`. After log_mel_centre, 0 is the mean. */
void augment_mask(float *values, int frames, int bins, const MaskPolicy *policy, uint64_t key);

#endif
