#include "frontend/features/augment.h"

#include <math.h>
#include <string.h>

#include "base/pages.h"
#include "base/random.h"
#include "frontend/audio/resampler.h"
#include "frontend/features/log_mel.h"

size_t augment_speed_length(size_t count, double factor)
{
    return (size_t)llround((double)count / factor);
}

bool augment_speed(const float *samples, size_t count, double factor, float *out, Error *error)
{
    /* A whole rate is a ratio that soxr has a quicker path for. */
    soxr_t resampler = resampler_create(round(ASR_SAMPLE_RATE * factor), 1);
    size_t length = augment_speed_length(count, factor), made = 0, flushed = 0;
    /* soxr keeps copies of the samples, and does not check its allocations. */
    bool ok = resampler && pages_have_room(4 * count * sizeof *samples) &&
              !soxr_process(resampler, samples, count, NULL, out, length, &made) &&
              !soxr_process(resampler, NULL, 0, NULL, out + made, length - made, &flushed);
    if (resampler) soxr_delete(resampler);
    memset(out + made + flushed, 0, (length - made - flushed) * sizeof *out);
    return ok || FAIL_MEMORY(error);
}

typedef struct {
    size_t start, width;
} Band;

static Band draw_band(int widest, int extent, uint64_t key)
{
    int width = (int)(random_uniform(key, 0) * ((widest < extent ? widest : extent) + 1));
    return (Band){(size_t)(random_uniform(key, 1) * (extent - width + 1)), (size_t)width};
}

void augment_mask(float *values, int frames, int bins, const MaskPolicy *policy, uint64_t key)
{
    size_t stride = (size_t)bins;
    uint64_t draws = 0;
    for (int i = 0; i < policy->frequency_masks; i++) {
        Band band = draw_band(policy->frequency_width, bins, random_mix(key, draws++));
        for (size_t frame = 0; frame < (size_t)frames; frame++)
            memset(values + frame * stride + band.start, 0, band.width * sizeof *values);
    }
    double expected = policy->time_masks_per_second * frames / MEL_FRAMES_PER_SECOND;
    int widest = policy->time_width < frames / 5 ? policy->time_width : frames / 5;
    for (int left = (int)(expected + random_uniform(key, draws++)); left > 0; left--) {
        Band band = draw_band(widest, frames, random_mix(key, draws++));
        memset(values + band.start * stride, 0, band.width * stride * sizeof *values);
    }
}
