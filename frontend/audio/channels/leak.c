#include "frontend/audio/channels/leak.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    FIRST_FINE_BIN = 10, /* 310 Hz */
    SMOOTHING_BINS = 4,  /* on each side */
    LEVEL_BANDS = 4,     /* the lowest speech bands, which codecs and walls spare */
    FLOOR_STEP = 8,      /* frames */
    LANES = 8,
    PROMPT_LAG = 1,         /* frame; sound crosses a room within that */
    MATCHES_PER_STRAY = 50, /* so many at each end of the levels are not believed */
};

/* Correlations, chosen on pairs of LibriSpeech's talkers and the two sides of Harper Valley's
 * calls, with and without simulated rooms and codecs. */
#define MATCH_CORRELATION 0.65F /* above the mean over the lags; unrelated talkers reach 0.53 */
#define COPY_CORRELATION 0.9F

/* A leak in noise or echo correlates no more than chance can, but always at one lag and level.
 * These are in standard deviations among the lags. */
#define CONVINCING_SUM 5.5F
#define CONVINCING_LATE_SUM 8 /* beyond PROMPT_LAG, where chance has many more lags to try */
#define AGREEING_CHUNK 2
#define PROMPT_CHUNK 5 /* enough alone, within that, between channels that are known to leak */
#define EVIDENCE_DECAY 0.95F /* for each chunk of that level */

#define RIPPLE_FLOOR 3e-3F /* of a frame's mean power */
#define SOUND_RATIO 4      /* to the power of the background */

/* In dB. */
#define SAME_LEVEL 2
#define LEVEL_BIN 4
#define CLUSTER_WIDTH 6
#define TALKERS_APART 8 /* one talker's levels vary by less; bleed at -6 dB each way gives 12 */
#define MOST_IMBALANCE                                                                             \
    15                   /* by which a leak may be louder than its source, through unequal gains   \
                          */
#define DECISIVE_LEVEL 6 /* within this, the channel that has a sound first is its source */
#define WIDEST_MARGIN 10

void fine_structure_add(FineStructure *fine, const BandMeter *meter, int channel)
{
    int64_t frame = meter->count - 1;
    const float *spectrum = meter->spectra[channel] + FIRST_FINE_BIN - SMOOTHING_BINS;
    float power = speech_band_power(bands_at(meter, channel, frame));
    float logs[FINE_BINS + 2 * SMOOTHING_BINS], squares = 1e-6F;
    float *ripple = fine->frames[frame % FINE_FRAMES];
    for (int i = 0; i < FINE_BINS + 2 * SMOOTHING_BINS; i++)
        logs[i] = logf(spectrum[i] / power + RIPPLE_FLOOR / FINE_BINS);
    for (int i = 0; i < FINE_BINS; i++) {
        float sum = 0;
        for (int j = 0; j <= 2 * SMOOTHING_BINS; j++) sum += logs[i + j];
        ripple[i] = logs[i + SMOOTHING_BINS] - sum / (2 * SMOOTHING_BINS + 1);
        squares += ripple[i] * ripple[i];
    }
    /* Loud frames count for more, but not so much that one of them decides. */
    float energy = fine->energies[frame % FINE_FRAMES] = sqrtf(power);
    for (int i = 0; i < FINE_BINS; i++) ripple[i] *= sqrtf(energy / squares);
}

void leak_noise_floor(const BandMeter *meter, int channel, int64_t end, float *floor)
{
    end = MIN(MAX(end, FLOOR_FRAMES), meter->count);
    bands_mean(meter, channel, end - FLOOR_STEP, FLOOR_STEP, floor);
    for (int64_t t = MAX(end - FLOOR_FRAMES, 0); t + FLOOR_STEP < end; t += FLOOR_STEP) {
        float means[BANDS];
        bands_mean(meter, channel, t, FLOOR_STEP, means);
        for (int b = 0; b < BANDS; b++) floor[b] = MIN(floor[b], means[b]);
    }
}

/* ---- One chunk ---- */

static float correlate(const FineStructure *a, const FineStructure *b, int64_t first, int lag,
                       int64_t end)
{
    float sums[LANES] = {0}, sum = 0, energy_a = 0, energy_b = 0;
    int frames = 0;
    for (int64_t t = MAX(first, -lag); t < first + CHUNK_FRAMES && MAX(t, t + lag) < end; t++) {
        const float *x = a->frames[t % FINE_FRAMES], *y = b->frames[(t + lag) % FINE_FRAMES];
        for (int i = 0; i < FINE_BINS; i += LANES) {
            for (int lane = 0; lane < LANES; lane++) sums[lane] += x[i + lane] * y[i + lane];
        }
        energy_a += a->energies[t % FINE_FRAMES];
        energy_b += b->energies[(t + lag) % FINE_FRAMES];
        frames++;
    }
    for (int lane = 0; lane < LANES; lane++) sum += sums[lane];
    return frames < CHUNK_FRAMES / 2 ? 0 : sum / sqrtf(energy_a * energy_b);
}

static bool stands_out(const BandMeter *meter, int channel, const float *means)
{
    float floor[BANDS];
    leak_noise_floor(meter, channel, meter->count, floor);
    return speech_band_power(means) > SOUND_RATIO * speech_band_power(floor);
}

/* Sets the levels of channel `b` over `a`, at the match's lag. */
static void measure_levels(const BandMeter *meter, int a, int b, int64_t first, ChunkMatch *match)
{
    float means_a[BANDS], means_b[BANDS];
    bands_mean(meter, a, first, CHUNK_FRAMES, means_a);
    bands_mean(meter, b, first + match->lag, CHUNK_FRAMES, means_b);
    for (int band = 0; band < BANDS; band++)
        match->bands[band] = 10 * (log10f(means_b[band]) - log10f(means_a[band]));
    match->level = 0;
    for (int band = 0; band < LEVEL_BANDS; band++)
        match->level += match->bands[FIRST_SPEECH_BAND + band] / LEVEL_BANDS;
    match->has_sound = stands_out(meter, a, means_a) || stands_out(meter, b, means_b);
}

static int highest(const float *values)
{
    int best = 0;
    for (int i = 1; i < LAGS; i++) best = values[i] > values[best] ? i : best;
    return best;
}

/* Of correlations whose mean is 0, leaving out their peak. */
static float chance_variance(const float *correlations)
{
    int peak = highest(correlations);
    float sum = 0;
    for (int i = 0; i < LAGS; i++) sum += abs(i - peak) > 1 ? correlations[i] * correlations[i] : 0;
    return sum / LAGS;
}

/* Adds a chunk's correlations. Returns the place of a lag that both they and those of earlier
 * chunks show, or -1. */
static int weigh_evidence(LagEvidence *bins, float level, const float *correlations, float variance)
{
    int bin = (int)MAX(1, MIN(lroundf(level / LEVEL_BIN) + LEVEL_BINS / 2, LEVEL_BINS - 2));
    LagEvidence earlier = bins[bin];
    for (LagEvidence *near = bins + bin - 1; near <= bins + bin + 1; near++) {
        for (int i = 0; i < LAGS; i++)
            near->sums[i] = near->sums[i] * EVIDENCE_DECAY + correlations[i];
        near->variance = near->variance * EVIDENCE_DECAY * EVIDENCE_DECAY + variance;
    }
    int best = highest(bins[bin].sums);
    float needed = abs(best - LONGEST_LAG) <= PROMPT_LAG ? CONVINCING_SUM : CONVINCING_LATE_SUM;
    bool shown = bins[bin].sums[best] > needed * sqrtf(bins[bin].variance) &&
                 earlier.sums[best] > AGREEING_CHUNK * sqrtf(earlier.variance) &&
                 correlations[best] > AGREEING_CHUNK * sqrtf(variance);
    return shown ? best : -1;
}

/* As the later of the two channels sees the earlier, so that both get the same figures. */
static ChunkMatch compare(LeakEstimator *estimator, const BandMeter *meter,
                          const FineStructure *fine, int64_t first)
{
    int a = MIN(estimator->own, estimator->other), b = MAX(estimator->own, estimator->other);
    float correlations[LAGS], mean = 0;
    for (int i = 0; i < LAGS; i++) {
        correlations[i] = correlate(&fine[a], &fine[b], first, i - LONGEST_LAG, meter->count);
        mean += correlations[i] / LAGS;
    }
    ChunkMatch match = {0};
    measure_levels(meter, a, b, first, &match);
    bool is_identical = correlations[LONGEST_LAG] > COPY_CORRELATION;
    match.is_copy = is_identical && fabsf(match.level) < SAME_LEVEL;
    if (!match.has_sound) return match;

    /* Hum and held notes correlate at any lag. */
    for (int i = 0; i < LAGS; i++) correlations[i] -= mean;
    float variance = chance_variance(correlations);
    int best = highest(correlations),
        shown = weigh_evidence(estimator->evidence, match.level, correlations, variance);
    bool is_prompt = estimator->count && abs(best - LONGEST_LAG) <= PROMPT_LAG &&
                     correlations[best] > PROMPT_CHUNK * sqrtf(variance);
    if (is_prompt || correlations[best] > MATCH_CORRELATION) shown = best;
    if (shown < 0) return match;
    match.matches = true;
    match.lag = shown - LONGEST_LAG;
    if (match.lag) measure_levels(meter, a, b, first, &match);
    return match;
}

/* ---- Clusters ---- */

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float median(float *values, int count)
{
    qsort(values, count, sizeof *values, compare_floats);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static int kept(const LeakEstimator *estimator)
{
    return (int)MIN(estimator->count, KEPT_MATCHES);
}

/* The medians of the matches whose level lies within `reach` of `level`. There must be one. */
static Leak summarise(const LeakEstimator *estimator, float level, float reach)
{
    float values[BANDS + 2][KEPT_MATCHES];
    int count = 0;
    for (const ChunkMatch *match = estimator->matches; match < estimator->matches + kept(estimator);
         match++) {
        if (fabsf(match->level - level) > reach) continue;
        for (int b = 0; b < BANDS; b++) values[b][count] = match->bands[b];
        values[BANDS][count] = match->level;
        values[BANDS + 1][count++] = (float)match->lag;
    }
    Leak leak = {true, (int)median(values[BANDS + 1], count), count,
                 .level = median(values[BANDS], count)};
    for (int b = 0; b < BANDS; b++) leak.gains[b] = powf(10, median(values[b], count) / 10);
    return leak;
}

/* Where only one talker has been heard. */
static bool is_others_sound(const LeakEstimator *estimator, const Leak *sound)
{
    if (estimator->has_two_talkers) return sound->level < (estimator->low + estimator->high) / 2;
    if (fabsf(sound->level) < DECISIVE_LEVEL && sound->lag) return sound->lag > 0;
    return fabsf(sound->level) < SAME_LEVEL ? estimator->other < estimator->own : sound->level < 0;
}

static void estimate(LeakEstimator *estimator)
{
    int count = kept(estimator), strays = count / MATCHES_PER_STRAY;
    float levels[KEPT_MATCHES];
    for (int i = 0; i < count; i++) levels[i] = estimator->matches[i].level;
    qsort(levels, count, sizeof *levels, compare_floats);
    Leak leak = summarise(estimator, levels[strays], CLUSTER_WIDTH);
    float low = leak.level,
          high = summarise(estimator, levels[count - 1 - strays], CLUSTER_WIDTH).level;
    float margin = WIDEST_MARGIN;
    if (high - low >= TALKERS_APART && low < MOST_IMBALANCE && high > -MOST_IMBALANCE) {
        estimator->has_two_talkers = true;
        estimator->low = low;
        estimator->high = high;
    } else {
        Leak all = summarise(estimator, 0, INFINITY);
        if (!is_others_sound(estimator, &all)) {
            /* The other talker may be back. */
            estimator->leak.exists &= estimator->has_two_talkers;
            return;
        }
        if (high - low < TALKERS_APART) leak = all;
    }
    if (estimator->has_two_talkers) margin = MIN(margin, (estimator->high - estimator->low) / 2);
    leak.margin = powf(10, margin / 10);
    estimator->leak = leak;
}

ChunkMatch leak_observe(LeakEstimator *estimator, const BandMeter *meter, const FineStructure *fine,
                        int64_t first)
{
    ChunkMatch match = compare(estimator, meter, fine, first);
    if (estimator->own < estimator->other) {
        match.lag = -match.lag;
        match.level = -match.level;
        for (int b = 0; b < BANDS; b++) match.bands[b] = -match.bands[b];
    }
    if (match.matches) {
        estimator->matches[estimator->count++ % KEPT_MATCHES] = match;
        estimate(estimator);
    }
    return match;
}
