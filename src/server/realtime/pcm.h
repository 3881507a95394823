/* A session's audio, from base64 to samples at ASR_SAMPLE_RATE, a little at a time. */
#ifndef ASR_SERVER_REALTIME_PCM_H
#define ASR_SERVER_REALTIME_PCM_H

#include "base/buffer.h"
#include "server/fault.h"

typedef enum { PCM_LINEAR, PCM_MU_LAW, PCM_A_LAW } PcmCoding;

typedef struct {
    PcmCoding coding; /* linear is signed, little-endian and of 16 bits */
    int rate;
} PcmFormat;

/* Start from {0}. */
typedef struct {
    Buffer bytes;
    size_t used;
    asr_resampler *resampler; /* NULL between two streams */
} PcmQueue;

/* Adds nothing if the text is not base64. A sample may be split between two calls. */
bool pcm_add(PcmQueue *queue, const char *base64, size_t size, Fault *fault);

bool pcm_has_samples(const PcmQueue *queue, PcmFormat format);

/* Appends the floats of up to 0.1 s. */
bool pcm_take(PcmQueue *queue, PcmFormat format, Buffer *samples, Fault *fault);

/* Appends what the resampler holds back. The next stream may have another format. */
bool pcm_end(PcmQueue *queue, Buffer *samples, Fault *fault);

/* Leaves it as {0}. */
void pcm_free(PcmQueue *queue);

#endif
