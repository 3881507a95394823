#include "frontend/features/log_mel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/audio/fft.h"

enum {
    WINDOW = 400,
    HALF = WINDOW / 2,
    LARGEST_FFT = 1024,
    MOST_FREQUENCIES = LARGEST_FFT / 2 + 1
};

#define LEAST_POWER 1e-10F
#define LOG_LEAST_POWER (-10.0F)
#define FAINTEST_POWER 1e-16F
#define LOG_FAINTEST_POWER (-16.0F)
#define LARGEST_SAMPLE 1e15F /* a window of these has a power just within a float's range */

/* A triangle's nonzero weights, which apply to `count` frequencies from `first`. */
typedef struct {
    int first, count;
} MelFilter;

struct LogMel {
    MelConfig config;
    int frequencies;
    MelFilter filters[MEL_MAX_BINS];
    float weights[2 * MOST_FREQUENCIES]; /* of each filter in turn; at most two share a frequency */
    float hann[WINDOW];
    Fft fft;

    /* The next frame's samples. The first frame is centred on sample 0, and waits for one more
     * than the others, because its left half mirrors samples 1 to HALF. */
    float held[WINDOW + 1];
    size_t held_count;
    float last_sample;
    uint64_t samples_seen, frames_made;
};

/* Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above. */
static double hertz_of_mel(double mel)
{
    return mel < 15 ? mel * 200 / 3 : 1000 * pow(6.4, (mel - 15) / 27);
}

static void design_filters(LogMel *mel)
{
    double top = 15 + 27 * log(ASR_SAMPLE_RATE / 2000.0) / log(6.4),
           step = top / (mel->config.bins + 1);
    float *weight = mel->weights;
    for (int bin = 0; bin < mel->config.bins; bin++) {
        double lower = hertz_of_mel(bin * step), centre = hertz_of_mel((bin + 1) * step),
               upper = hertz_of_mel((bin + 2) * step);
        MelFilter *filter = &mel->filters[bin];
        for (int i = 0; i < mel->frequencies; i++) {
            double hertz = (double)i * ASR_SAMPLE_RATE / mel->config.fft_size;
            if (hertz <= lower || hertz >= upper) continue;
            if (!filter->count++) filter->first = i;
            double height =
                fmin((hertz - lower) / (centre - lower), (upper - hertz) / (upper - centre));
            *weight++ = (float)(height * 2 / (upper - lower));
        }
    }
}

static void restart(LogMel *mel)
{
    memset(mel->held, 0, HALF * sizeof *mel->held);
    mel->held_count = HALF;
    mel->last_sample = 0;
    mel->samples_seen = mel->frames_made = 0;
}

LogMel *log_mel_create(MelConfig config, Error *error)
{
    int bins = config.bins, size = config.fft_size;
    if (size < WINDOW || size > LARGEST_FFT || size % 2) {
        error_set(error, ASR_ERROR_FORMAT,
                  "the size of the FFT is %d, not an even number from %d to %d", size, WINDOW,
                  LARGEST_FFT);
        return NULL;
    }
    if (bins < 1 || bins > MEL_MAX_BINS) {
        error_set(error, ASR_ERROR_FORMAT, "%d mel bins are outside the limits of 1 to %d", bins,
                  MEL_MAX_BINS);
        return NULL;
    }
    LogMel *mel = allocate(1, sizeof *mel, error);
    if (!mel) return NULL;
    mel->config = config;
    mel->frequencies = config.fft_size / 2 + 1;
    design_filters(mel);
    for (int i = 0; i < WINDOW; i++)
        mel->hann[i] = (float)(0.5 - 0.5 * cos(2 * M_PI * i / (WINDOW - config.symmetric_window)));
    restart(mel);

    if (fft_open(&mel->fft, size)) return mel;
    log_mel_free(mel);
    error_set(error, ASR_ERROR_MEMORY, "out of memory");
    return NULL;
}

static void transform(LogMel *mel, float *frame)
{
    for (int i = 0; i < WINDOW; i++) mel->fft.input[i] = mel->held[i] * mel->hann[i];
    fft_run(&mel->fft);
    float power[MOST_FREQUENCIES];
    for (int i = 0; i < mel->frequencies; i++) power[i] = fft_power(&mel->fft, i);
    const float *weight = mel->weights;
    float least = mel->config.keeps_faint ? FAINTEST_POWER : LEAST_POWER;
    float log_least = mel->config.keeps_faint ? LOG_FAINTEST_POWER : LOG_LEAST_POWER;
    for (int bin = 0; bin < mel->config.bins; bin++) {
        MelFilter filter = mel->filters[bin];
        float sum = 0;
        for (int i = 0; i < filter.count; i++) sum += *weight++ * power[filter.first + i];
        frame[bin] = sum > least ? logf(sum) * (float)M_LOG10E : log_least;
    }
}

static size_t samples_missing(const LogMel *mel)
{
    return WINDOW + (mel->frames_made == 0) - mel->held_count;
}

static void emit_frame(LogMel *mel, Buffer *frames)
{
    if (mel->frames_made++ == 0 && mel->config.mirrors_start) {
        for (int i = 1; i <= HALF; i++) mel->held[HALF - i] = mel->held[HALF + i];
    }
    float frame[MEL_MAX_BINS];
    transform(mel, frame);
    buffer_append(frames, frame, (size_t)mel->config.bins * sizeof *frame);
    mel->held_count -= MEL_HOP;
    memmove(mel->held, mel->held + MEL_HOP, mel->held_count * sizeof *mel->held);
}

void log_mel_push(LogMel *mel, const float *samples, size_t count, Buffer *frames)
{
    mel->samples_seen += count;
    while (count) {
        size_t missing = samples_missing(mel), taken = count < missing ? count : missing;
        float *held = mel->held + mel->held_count;
        for (size_t i = 0; i < taken; i++) {
            float sample = samples[i];
            held[i] = fabsf(sample) < LARGEST_SAMPLE ? sample : copysignf(LARGEST_SAMPLE, sample);
        }
        for (size_t i = 0; mel->config.preemphasis != 0 && i < taken; i++) {
            float sample = held[i];
            held[i] -= mel->config.preemphasis * mel->last_sample;
            mel->last_sample = sample;
        }
        mel->held_count += taken;
        samples += taken;
        count -= taken;
        if (taken == missing) emit_frame(mel, frames);
    }
}

void log_mel_finish(LogMel *mel, Buffer *frames)
{
    while (mel->frames_made < mel->samples_seen / MEL_HOP) {
        size_t missing = samples_missing(mel);
        memset(mel->held + mel->held_count, 0, missing * sizeof *mel->held);
        mel->held_count += missing;
        emit_frame(mel, frames);
    }
    restart(mel);
}

void log_mel_free(LogMel *mel)
{
    if (!mel) return;
    fft_close(&mel->fft);
    free(mel);
}

float log_mel_peak(const float *values, size_t count)
{
    float peak = count ? values[0] : LOG_LEAST_POWER;
    enum { CHAINS = 8 }; /* one would wait for each comparison in turn */
    float peaks[CHAINS];
    size_t i = 0;
    for (int c = 0; c < CHAINS; c++) peaks[c] = peak;
    for (; i + CHAINS <= count; i += CHAINS) {
        for (int c = 0; c < CHAINS; c++)
            peaks[c] = values[i + c] > peaks[c] ? values[i + c] : peaks[c];
    }
    for (int c = 0; c < CHAINS; c++) peak = peaks[c] > peak ? peaks[c] : peak;
    for (; i < count; i++) peak = values[i] > peak ? values[i] : peak;
    return peak;
}

void log_mel_normalize(const float *values, size_t count, float peak, float *out)
{
    float least = peak - 8;
    for (size_t i = 0; i < count; i++) out[i] = ((values[i] > least ? values[i] : least) + 4) / 4;
}

void log_mel_centre(float *values, int frames, int bins)
{
    size_t count = (size_t)frames * (size_t)bins;
    float least = log_mel_peak(values, count) - 8;
    double sums[MEL_MAX_BINS] = {0};
    for (float *frame = values; frame < values + count; frame += bins) {
        for (int bin = 0; bin < bins; bin++) {
            frame[bin] = frame[bin] > least ? frame[bin] : least;
            sums[bin] += frame[bin];
        }
    }
    float means[MEL_MAX_BINS] = {0};
    for (int bin = 0; frames && bin < bins; bin++) means[bin] = (float)(sums[bin] / frames);
    for (float *frame = values; frame < values + count; frame += bins) {
        for (int bin = 0; bin < bins; bin++) frame[bin] -= means[bin];
    }
}

void log_mel_centre_causally(float *values, int frames, int bins)
{
    float peak = -INFINITY;
    double sums[MEL_MAX_BINS] = {0};
    for (int t = 0; t < frames; t++, values += bins) {
        peak = fmaxf(peak, log_mel_peak(values, (size_t)bins));
        for (int bin = 0; bin < bins; bin++) {
            /* A mean of the silence before the peak must not lie below the clamp. */
            values[bin] = fmaxf(values[bin], peak - 8);
            sums[bin] += values[bin];
            values[bin] -= fmaxf((float)(sums[bin] / (t + 1)), peak - 8);
        }
    }
}
