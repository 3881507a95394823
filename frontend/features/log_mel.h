/* Log-mel features of 16 kHz samples, as a stream. A LogMel belongs to one thread at a
 * time, and any number may exist. */
#ifndef ASR_FRONTEND_FEATURES_LOG_MEL_H
#define ASR_FRONTEND_FEATURES_LOG_MEL_H

#include "base/buffer.h"

enum { MEL_HOP = 160, MEL_FRAMES_PER_SECOND = 100, MEL_MAX_BINS = 512 };

typedef struct LogMel LogMel;

/* Frames are 400 samples under a Hann window, and the filters are Slaney's, from 0 to 8 kHz. */
typedef struct {
    int bins;
    int fft_size;          /* an even number from 400 to 1,024; the rest of it is zeros */
    bool symmetric_window; /* else periodic */
    bool mirrors_start;    /* else silence comes before the audio, as it does after */
    float preemphasis;     /* the share of each sample that is taken from the next */
    bool keeps_faint;      /* the least power is 1e-16, so a band above a recording's rate varies */
} MelConfig;

static inline MelConfig mel_config_usual(int bins)
{
    return (MelConfig){bins, .fft_size = 400, .mirrors_start = true};
}

LogMel *log_mel_create(MelConfig config, Error *error);

/* Appends the frames that these samples complete, as [frame][bins] floats of
 * log10(max(power, 1e-10 or 1e-16)). They are finite whatever the samples are, and have the same
 * bits however the samples are divided among calls. The caller checks `frames` for lack of memory.
 */
void log_mel_push(LogMel *mel, const float *samples, size_t count, Buffer *frames);

/* Appends the last frames as if silence followed, making samples / MEL_HOP in all, rounded down.
 * The next push starts a new recording. */
void log_mel_finish(LogMel *mel, Buffer *frames);

/* Accepts NULL. */
void log_mel_free(LogMel *mel);

/* The largest value; that of silence, -10, if there is none. */
float log_mel_peak(const float *values, size_t count);

/* Whisper's clamp and scale: (max(x, peak - 8) + 4) / 4. `out` may be `values`. */
void log_mel_normalize(const float *values, size_t count, float peak, float *out);

/* Our own models' features, in place: clamps [frames][bins] to its peak - 8, then subtracts each
 * bin's mean. */
void log_mel_centre(float *values, int frames, int bins);

/* The same by the peak and the means so far, so that no frame depends on a later one. */
void log_mel_centre_causally(float *values, int frames, int bins);

#endif
