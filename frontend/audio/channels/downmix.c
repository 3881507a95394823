/* A channel's weight is its share by the layout, times a gain that holds it under the speech of the
 * others, times its polarity. They are chosen for each block, from the 3 s around it. */
#include "frontend/audio/channels/downmix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "frontend/audio/channels/speech_score.h"

enum {
    BLOCK_FRAMES = 2 * STEP_FRAMES,
    BLOCK = BLOCK_FRAMES * BAND_HOP,         /* 96 ms */
    AHEAD_FRAMES = DOWNMIX_DELAY / BAND_HOP, /* half of what is scored */
    NEARBY_FRAMES = 12,                      /* speech within 0.2 s keeps music down */
    TRUSTED_BLOCKS = 1250, /* a channel is a talker's for 2 minutes after clear speech */
    FADE = 48,             /* samples, since a sudden change of weights would click */
};

/* Values of SpeechScore's `change`, chosen on the figures that are given there. */
#define STEADY_CHANGE 2.3F
#define SOME_SPEECH_CHANGE 3.2F
#define SPEECH_CHANGE 4.8F
#define CLEAR_SPEECH_CHANGE 6.5F
#define LEAD_IN_CHANGE 1.2F /* by which a channel must beat another to hold it down */

/* Ratios of powers. */
#define SILENT_RATIO 1e-4F       /* to the loudest channel */
#define UNDER_SPEECH_RATIO 2e-3F /* of a background's mean to the peaks of speech */
#define IN_PAUSE_RATIO 0.05F     /* the same, between its phrases */
#define TALKING_RATIO 0.03F      /* to a talker's peaks */
#define FAINT_RATIO 0.03F        /* speech this far below other sound may be its crosstalk */
#define LFE_RATIO 0.03F          /* an LFE channel has less of its power in the speech band */
#define BURST_RATIO 2            /* of peak to mean: one word in steady noise gives more */
#define PEAK_DECAY 0.99F         /* in a block: 0.45 dB a second */

/* Two thresholds, so that channels which are merely different do not keep changing sign. */
#define OPPOSED_CORRELATION (-0.7)
#define ALIGNED_CORRELATION 0.1

/* Each of three one-pole high-pass filters turns at 200 Hz, to keep hum out of the correlation. */
enum { POLES = 3 };
#define POLE_RATE 0.075F

typedef struct {
    SpeechHistory history;
    SpeechScore score;
    float speech_peak; /* remembered through pauses; 0 until it has had speech */
    int64_t trusted_until;
    float steady_gain; /* held for as long as its sound stays steady */

    float lows[POLES], high_passed[BLOCK];
    double power, most_power; /* of that, in this block and in any so far */
    bool inverted;
    float weight, last_weight;
} MixedChannel;

typedef struct {
    ChannelFilter filter;
    ChannelLayout layout;
    bool has_centre;
    BandMeter meter;
    Buffer queue;  /* of samples that have not been mixed */
    int64_t block; /* the next to be mixed */
    int count;
    MixedChannel channels[];
} Downmix;

/* ---- Polarity ---- */

static double mean_product(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += (double)a[i] * b[i];
    return sum / (double)count;
}

static void high_pass(MixedChannel *channel, const float *samples, size_t count, int stride)
{
    float lows[POLES];
    memcpy(lows, channel->lows, sizeof lows);
    for (size_t i = 0; i < count; i++) {
        float sample = samples[i * stride];
        /* The offset keeps silence from decaying into denormal numbers, which are slow. */
        for (int pole = 0; pole < POLES; pole++) {
            sample += 1e-18F - lows[pole];
            lows[pole] += POLE_RATE * sample;
        }
        channel->high_passed[i] = sample;
    }
    memcpy(channel->lows, lows, sizeof lows);
    channel->power = mean_product(channel->high_passed, channel->high_passed, count);
    channel->most_power = fmax(channel->most_power, channel->power);
}

static void choose_polarity(Downmix *mix, const float *samples, size_t count)
{
    const MixedChannel *loudest = mix->channels;
    for (int c = 0; c < mix->count; c++) {
        high_pass(&mix->channels[c], samples + c, count, mix->count);
        if (mix->channels[c].power > loudest->power) loudest = &mix->channels[c];
    }
    for (MixedChannel *own = mix->channels; own < mix->channels + mix->count; own++) {
        if (own == loudest || own->power <= loudest->power * SILENT_RATIO) continue;
        double correlation = mean_product(own->high_passed, loudest->high_passed, count) /
                             sqrt(own->power * loudest->power);
        if (correlation < OPPOSED_CORRELATION) own->inverted = !loudest->inverted;
        if (correlation > ALIGNED_CORRELATION) own->inverted = loudest->inverted;
    }
}

/* ---- Weights ---- */

static bool is_true_lfe(const Downmix *mix, int c)
{
    const SpeechScore *score = &mix->channels[c].score;
    return mix->layout.roles[c] == ROLE_LFE && score->mean <= score->mean_of_all * LFE_RATIO &&
           score->change < CLEAR_SPEECH_CHANGE;
}

/* Speech overrules the label, since FLAC and many recorders call any six microphones 5.1. */
static float share_of(const Downmix *mix, int c, float most_change)
{
    ChannelRole role = mix->layout.roles[c];
    float change = mix->channels[c].score.change;
    if (is_true_lfe(mix, c)) return 0;
    if (role == ROLE_CENTRE || change >= SPEECH_CHANGE ||
        (change > STEADY_CHANGE && change > most_change - LEAD_IN_CHANGE))
        return 1;
    return role != ROLE_FRONT ? 0.35F : mix->has_centre ? 0.5F : 1;
}

static bool is_talking(const Downmix *mix, int c)
{
    int64_t first = mix->block * BLOCK_FRAMES;
    for (int64_t t = first - NEARBY_FRAMES; t < first + BLOCK_FRAMES + NEARBY_FRAMES; t++) {
        if (speech_band_power(bands_at(&mix->meter, c, t)) >
            mix->channels[c].speech_peak * TALKING_RATIO)
            return true;
    }
    return false;
}

/* Steady sound holds no words, and stays down through pauses. Other sound may be music or a talker
 * in noise, so it goes right down only while a clearer channel talks. */
static float choose_gain(Downmix *mix, int c)
{
    MixedChannel *own = &mix->channels[c];
    bool is_steady =
        own->score.change < STEADY_CHANGE && own->score.peak < own->score.mean * BURST_RATIO;
    if (!is_steady) own->steady_gain = 1;
    if (!is_steady && mix->block < own->trusted_until) return 1;
    float allowed = INFINITY; /* power */
    for (int other = 0; other < mix->count; other++) {
        const MixedChannel *talker = &mix->channels[other];
        float needed =
            MAX(own->score.change + LEAD_IN_CHANGE, is_steady ? SOME_SPEECH_CHANGE : SPEECH_CHANGE);
        if (talker->score.change < needed || is_true_lfe(mix, other)) continue;
        if (!is_steady && talker->speech_peak < own->score.mean * FAINT_RATIO) continue;
        float ratio = is_steady || is_talking(mix, other) ? UNDER_SPEECH_RATIO : IN_PAUSE_RATIO;
        allowed = MIN(allowed, talker->speech_peak * ratio);
    }
    float power = is_steady ? own->score.mean_of_all : own->score.mean;
    float gain = allowed < power ? sqrtf(allowed / power) : 1;
    if (is_steady && isfinite(allowed)) own->steady_gain = gain;
    return is_steady ? own->steady_gain : gain;
}

static void choose_weights(Downmix *mix)
{
    float most_change = 0, live_shares = 0;
    double most_power = 0;
    for (int c = 0; c < mix->count; c++) {
        MixedChannel *own = &mix->channels[c];
        own->score = speech_score(&own->history);
        if (is_true_lfe(mix, c)) continue;
        if (own->score.change >= SOME_SPEECH_CHANGE)
            own->speech_peak = MAX(own->score.peak, own->speech_peak * PEAK_DECAY);
        if (own->score.change >= CLEAR_SPEECH_CHANGE)
            own->trusted_until = mix->block + TRUSTED_BLOCKS;
        most_change = MAX(most_change, own->score.change);
        most_power = fmax(most_power, own->most_power);
    }
    for (int c = 0; c < mix->count; c++) {
        MixedChannel *own = &mix->channels[c];
        float share = share_of(mix, c, most_change);
        if (own->most_power >= most_power * SILENT_RATIO) live_shares += share;
        own->last_weight = own->weight;
        own->weight = share * choose_gain(mix, c) * (own->inverted ? -1.0F : 1.0F);
    }
    for (int c = 0; live_shares > 0 && c < mix->count; c++) mix->channels[c].weight /= live_shares;
}

/* ---- The stream ---- */

static size_t queued(const Downmix *mix)
{
    return mix->queue.size / sizeof(float) / (size_t)mix->count;
}

static void mix_block(Downmix *mix, Buffer *output)
{
    const float *samples = (const float *)mix->queue.data;
    size_t count = MIN(queued(mix), BLOCK), fade = mix->block ? MIN(FADE, count) : 0;
    float mixed[BLOCK] = {0};
    choose_polarity(mix, samples, count);
    choose_weights(mix);
    for (int c = 0; c < mix->count; c++) {
        float weight = mix->channels[c].weight, before = mix->channels[c].last_weight;
        for (size_t i = 0; i < fade; i++)
            mixed[i] +=
                samples[i * mix->count + c] * (before + (weight - before) * (float)i / FADE);
        for (size_t i = fade; i < count; i++) mixed[i] += samples[i * mix->count + c] * weight;
    }
    buffer_append(output, mixed, count * sizeof *mixed);
    buffer_consume(&mix->queue, count * (size_t)mix->count * sizeof *samples);
    mix->block++;
}

static void downmix_push(ChannelFilter *filter, const float *samples, size_t count, Buffer *output)
{
    Downmix *mix = (Downmix *)filter;
    BandMeter *meter = &mix->meter;
    while (count && !mix->queue.failed) {
        size_t used = bands_push(meter, samples, count);
        buffer_append(&mix->queue, samples, used * (size_t)mix->count * sizeof *samples);
        samples += used * (size_t)mix->count;
        count -= used;
        if (meter->filled || meter->count % STEP_FRAMES) continue;
        for (int c = 0; c < mix->count; c++) {
            float means[BANDS];
            bands_mean(meter, c, meter->count - STEP_FRAMES, STEP_FRAMES, means);
            speech_history_add(&mix->channels[c].history, means);
        }
        if (queued(mix) >= DOWNMIX_DELAY) mix_block(mix, output);
    }
    output->failed |= mix->queue.failed;
}

static void downmix_finish(ChannelFilter *filter, Buffer *output)
{
    Downmix *mix = (Downmix *)filter;
    while (queued(mix)) mix_block(mix, output);
}

static void downmix_close(ChannelFilter *filter)
{
    Downmix *mix = (Downmix *)filter;
    bands_close(&mix->meter);
    buffer_free(&mix->queue);
    free(mix);
}

ChannelFilter *downmix_open(int channels, const ChannelLayout *layout)
{
    Downmix *mix = calloc(1, sizeof *mix + (size_t)channels * sizeof *mix->channels);
    if (!mix) return NULL;
    mix->filter = (ChannelFilter){downmix_push, downmix_finish, downmix_close};
    mix->layout = *layout;
    mix->count = channels;
    for (int c = 0; c < channels; c++) {
        mix->channels[c].steady_gain = 1;
        mix->has_centre |= layout->roles[c] == ROLE_CENTRE;
    }
    if (bands_open(&mix->meter, channels, AHEAD_FRAMES + NEARBY_FRAMES + BLOCK_FRAMES))
        return &mix->filter;
    downmix_close(&mix->filter);
    return NULL;
}
