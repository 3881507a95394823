#include "frontend/audio/downmix.h"

#include <math.h>
#include <string.h>

#define SILENT_POWER_RATIO 1e-4 /* 40 dB below the loudest channel */

/* Two thresholds, so that channels which are merely different do not keep changing sign. */
#define OPPOSED_CORRELATION (-0.7)
#define ALIGNED_CORRELATION 0.1

static double covariance(const float *frames, size_t count, int channels, int a, int b)
{
    double sum_a = 0, sum_b = 0, products = 0;
    for (const float *frame = frames; frame < frames + count * channels; frame += channels) {
        sum_a += frame[a];
        sum_b += frame[b];
        products += (double)frame[a] * frame[b];
    }
    return (products - sum_a * sum_b / (double)count) / (double)count;
}

static void choose_weights(Downmix *mix, const float *frames, size_t count, float *weights)
{
    double power[AUDIO_MAX_CHANNELS] = {0}, most_power = 0;
    int loudest = 0, live = 0;
    for (int c = 0; c < mix->channels; c++) {
        power[c] = fmax(covariance(frames, count, mix->channels, c, c), 0);
        if (power[c] > power[loudest]) loudest = c;
        mix->most_power[c] = fmax(mix->most_power[c], power[c]);
        most_power = fmax(most_power, mix->most_power[c]);
    }
    for (int c = 0; c < mix->channels; c++) {
        live += mix->most_power[c] >= most_power * SILENT_POWER_RATIO;
        if (c == loudest || power[c] <= power[loudest] * SILENT_POWER_RATIO) continue;
        double correlation =
            covariance(frames, count, mix->channels, c, loudest) / sqrt(power[c] * power[loudest]);
        if (correlation < OPPOSED_CORRELATION) mix->inverted[c] = !mix->inverted[loudest];
        if (correlation > ALIGNED_CORRELATION) mix->inverted[c] = mix->inverted[loudest];
    }
    for (int c = 0; c < mix->channels; c++) weights[c] = (mix->inverted[c] ? -1.0F : 1.0F) / live;
}

static float weigh(const float *frame, const float *weights, int channels)
{
    float sum = 0;
    for (int c = 0; c < channels; c++) sum += frame[c] * weights[c];
    return sum;
}

void downmix_block(Downmix *mix, float *frames, size_t count)
{
    if (mix->channels == 1 || !count) return;
    float weights[AUDIO_MAX_CHANNELS] = {0};
    choose_weights(mix, frames, count, weights);
    /* A sudden change of weights would click. */
    size_t fade = mix->started ? count / 32 : 0;
    for (size_t i = 0; i < count; i++) {
        const float *frame = frames + i * mix->channels;
        float sample = weigh(frame, weights, mix->channels);
        if (i < fade) {
            float before = weigh(frame, mix->weights, mix->channels);
            sample = before + (sample - before) * (float)i / (float)fade;
        }
        frames[i] = sample;
    }
    memcpy(mix->weights, weights, sizeof weights);
    mix->started = true;
}
