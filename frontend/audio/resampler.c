#include "frontend/audio/resampler.h"

#include <pthread.h>

#include "asr.h"
#include "base/pages.h"

soxr_t resampler_create(double rate, int channels)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!pages_have_room(0)) return NULL;
    pthread_mutex_lock(&lock);
    soxr_t resampler = soxr_create(rate, ASR_SAMPLE_RATE, channels, NULL, NULL, NULL, NULL);
    pthread_mutex_unlock(&lock);
    return resampler;
}
