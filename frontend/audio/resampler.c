#include "frontend/audio/resampler.h"

#include <pthread.h>
#include <stdlib.h>

#include "asr.h"
#include "base/pages.h"
#include "frontend/audio/codecs/decoder.h"

soxr_t resampler_create(double rate, int channels)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!pages_have_room(0)) return NULL;
    pthread_mutex_lock(&lock);
    soxr_t resampler = soxr_create(rate, ASR_SAMPLE_RATE, channels, NULL, NULL, NULL, NULL);
    pthread_mutex_unlock(&lock);
    return resampler;
}

MonoResampler *mono_resampler_create(int rate, Error *error)
{
    MonoResampler *resampler =
        decoder_check_format(rate, 1, error) ? allocate(1, sizeof *resampler, error) : NULL;
    if (!resampler || rate == ASR_SAMPLE_RATE) return resampler;
    resampler->state = resampler_create(rate, 1);
    if (resampler->state || FAIL_MEMORY(error)) return resampler;
    free(resampler);
    return NULL;
}

bool mono_resampler_run(MonoResampler *resampler, const float *samples, size_t count, Error *error)
{
    Buffer *out = &resampler->out;
    buffer_truncate(out, 0);
    if (!samples) count = 0;
    if (!resampler->state && count) buffer_append(out, samples, count * sizeof *samples);
    for (size_t made_count = 1; resampler->state && (count || made_count);) {
        float made[4096];
        size_t used = 0;
        if (soxr_process(resampler->state, samples, count, &used, made, COUNT_OF(made),
                         &made_count))
            return FAIL_MEMORY(error);
        buffer_append(out, made, made_count * sizeof *made);
        if (samples) samples += used;
        count -= used;
    }
    return buffer_check(out, error);
}

void mono_resampler_free(MonoResampler *resampler)
{
    if (!resampler) return;
    if (resampler->state) soxr_delete(resampler->state);
    buffer_free(&resampler->out);
    free(resampler);
}
