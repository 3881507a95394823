/* Each chunk is compared with the other channels as it arrives, and judged a minute later, by when
 * both talkers have usually been heard. A gate then opens around the frames that no leak explains.
 */
#include "frontend/audio/channels/bleed.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "frontend/audio/channels/leak.h"

enum {
    AHEAD_CHUNKS = 120,
    NEARBY_CHUNKS = 6,
    FEWEST_MATCHES = 3, /* fewer may be chance, and count only nearby */
    KEPT_CHUNKS = AHEAD_CHUNKS + 2 * NEARBY_CHUNKS + 4,
    CHUNK = CHUNK_FRAMES * BAND_HOP,

    /* In frames of 16 ms. */
    ECHO_FRAMES = 40,
    VOTE_REACH = 2, /* a frame is surely our own if most of those around it seem so */
    OPEN_BEFORE = 5,
    OPEN_AFTER = 10,
    LONGEST_BRIDGE = 28, /* between our own frames; and the reach of a leak's silence */
    KEPT_VERDICTS = 3 * CHUNK_FRAMES,
};

/* Ratios of powers, chosen on the data that leak.c names. */
#define ECHO_DECAY 0.8F    /* in a frame, as in a room that rings for 1 s */
#define NOISE_MARGIN 4     /* over the background's quietest moments */
#define OWN_SHARE 0.2F     /* of a frame, that nothing else must explain */
#define ABSENT_RATIO 0.15F /* a leak that is this much weaker than expected has stopped */
#define COPY_MARGIN 10
#define COPY_SHARE 0.9  /* of the chunks with sound */
#define CLUSTER_REACH 4 /* dB */

typedef enum { FRAME_QUIET, FRAME_LEAKED, FRAME_OWN } FrameVerdict;

typedef struct {
    LeakEstimator estimator;
    ChunkMatch chunks[KEPT_CHUNKS]; /* a ring */
    int64_t sounding, copied;       /* chunks */
} OtherChannel;

typedef struct {
    ChannelFilter filter;
    int own, count; /* of the others */
    BandMeter meter;
    FineStructure *fine;             /* [channel] */
    Buffer queue;                    /* our own samples that have not been given */
    int64_t compared, judged, given; /* chunks */
    uint8_t verdicts[KEPT_VERDICTS]; /* a ring */
    float gain;
    OtherChannel others[];
} Bleed;

static void compare_chunk(Bleed *bleed)
{
    for (OtherChannel *other = bleed->others; other < bleed->others + bleed->count; other++) {
        ChunkMatch match = leak_observe(&other->estimator, &bleed->meter, bleed->fine,
                                        bleed->compared * CHUNK_FRAMES);
        other->chunks[bleed->compared % KEPT_CHUNKS] = match;
        other->sounding += match.has_sound || match.is_copy;
        other->copied += match.is_copy;
    }
    bleed->compared++;
}

/* ---- Which leaks there are in a chunk ---- */

/* Channels may be alike for a while only, as in an announcement before a call. A chunk nearby in
 * which ours is far below the leak disproves it, unless one as near shows it. */
static bool has_stopped(const Bleed *bleed, const OtherChannel *other, int64_t chunk)
{
    const Leak *leak = &other->estimator.leak;
    for (int distance = 0; distance <= NEARBY_CHUNKS; distance++) {
        bool is_absent = false;
        for (int64_t at = chunk - distance; at <= chunk + distance; at += MAX(2 * distance, 1)) {
            if (at < 0 || at >= bleed->compared) continue;
            const ChunkMatch *match = &other->chunks[at % KEPT_CHUNKS];
            if (match->matches && fabsf(match->level - leak->level) < CLUSTER_REACH) return false;
            float ours[BANDS], theirs[BANDS];
            bands_mean(&bleed->meter, bleed->own, at * CHUNK_FRAMES, CHUNK_FRAMES, ours);
            bands_mean(&bleed->meter, other->estimator.other, at * CHUNK_FRAMES - leak->lag,
                       CHUNK_FRAMES, theirs);
            for (int b = 0; b < BANDS; b++) theirs[b] *= leak->gains[b];
            is_absent |= speech_band_power(ours) < speech_band_power(theirs) * ABSENT_RATIO;
        }
        if (is_absent) return true;
    }
    return leak->matches < FEWEST_MATCHES;
}

/* Equal levels can also be one talker's, through unequal gains. */
static bool is_copy(const OtherChannel *other, int64_t chunk)
{
    const LeakEstimator *estimator = &other->estimator;
    return other->chunks[chunk % KEPT_CHUNKS].is_copy &&
           !(estimator->has_two_talkers &&
             MIN(fabsf(estimator->low), fabsf(estimator->high)) < CLUSTER_REACH);
}

static Leak leak_in(const Bleed *bleed, const OtherChannel *other, int64_t chunk)
{
    const LeakEstimator *estimator = &other->estimator;
    if (chunk < bleed->compared && is_copy(other, chunk)) {
        Leak copy = {estimator->other < bleed->own, .margin = COPY_MARGIN};
        for (int b = 0; b < BANDS; b++) copy.gains[b] = 1;
        return copy;
    }
    return estimator->leak.exists && !has_stopped(bleed, other, chunk) ? estimator->leak
                                                                       : (Leak){0};
}

/* ---- The gate ---- */

/* The most that a leak can give in a frame, with its echo, and with a frame of doubt in its lag. */
static void add_leak(const BandMeter *meter, int channel, const Leak *leak, int64_t frame,
                     float *powers)
{
    float most[BANDS] = {0}, decay = 1;
    for (int back = -1; back < ECHO_FRAMES; back++) {
        const float *bands = bands_at(meter, channel, frame - leak->lag - back);
        for (int b = 0; b < BANDS; b++) most[b] = MAX(most[b], bands[b] * decay);
        if (back > 0) decay *= ECHO_DECAY;
    }
    for (int b = 0; b < BANDS; b++) powers[b] += most[b] * leak->gains[b] * leak->margin;
}

static FrameVerdict judge_frame(const float *ours, const float *leaked, const float *floor)
{
    float unexplained[BANDS];
    for (int b = 0; b < BANDS; b++)
        unexplained[b] = MAX(ours[b] - leaked[b] - NOISE_MARGIN * floor[b], 0);
    if (speech_band_power(unexplained) > OWN_SHARE * speech_band_power(ours)) return FRAME_OWN;
    return speech_band_power(leaked) > speech_band_power(floor) ? FRAME_LEAKED : FRAME_QUIET;
}

static void judge_chunk(Bleed *bleed)
{
    int64_t chunk = bleed->judged++, first = chunk * CHUNK_FRAMES;
    float leaked[CHUNK_FRAMES][BANDS] = {0}, floor[BANDS];
    for (const OtherChannel *other = bleed->others; other < bleed->others + bleed->count; other++) {
        Leak leak = leak_in(bleed, other, chunk);
        for (int t = 0; leak.exists && t < CHUNK_FRAMES; t++)
            add_leak(&bleed->meter, other->estimator.other, &leak, first + t, leaked[t]);
    }
    leak_noise_floor(&bleed->meter, bleed->own, first + FLOOR_FRAMES / 2, floor);
    for (int t = 0; t < CHUNK_FRAMES; t++) {
        bleed->verdicts[(first + t) % KEPT_VERDICTS] =
            judge_frame(bands_at(&bleed->meter, bleed->own, first + t), leaked[t], floor);
    }
}

static FrameVerdict verdict_at(const Bleed *bleed, int64_t frame)
{
    return frame < 0 ? FRAME_QUIET : bleed->verdicts[frame % KEPT_VERDICTS];
}

static bool is_surely_own(const Bleed *bleed, int64_t frame)
{
    int votes = 0;
    for (int i = -VOTE_REACH; i <= VOTE_REACH; i++)
        votes += verdict_at(bleed, frame + i) == FRAME_OWN;
    return votes > VOTE_REACH;
}

static bool is_open(const Bleed *bleed, int64_t frame)
{
    int since = 0, until = 0;
    while (since <= LONGEST_BRIDGE && !is_surely_own(bleed, frame - since)) since++;
    while (until <= LONGEST_BRIDGE && !is_surely_own(bleed, frame + until)) until++;
    if (since <= OPEN_AFTER || until <= OPEN_BEFORE || since + until <= LONGEST_BRIDGE) return true;
    for (int i = -LONGEST_BRIDGE; i <= LONGEST_BRIDGE; i++) {
        if (verdict_at(bleed, frame + i) == FRAME_LEAKED) return false;
    }
    return true;
}

static void give_chunk(Bleed *bleed, Buffer *output)
{
    while (bleed->judged < bleed->given + 2) judge_chunk(bleed);
    float *samples = (float *)bleed->queue.data;
    size_t count = MIN(bleed->queue.size / sizeof *samples, CHUNK);
    for (size_t at = 0; at < count; at += BAND_HOP) {
        float gain = is_open(bleed, bleed->given * CHUNK_FRAMES + (int64_t)(at / BAND_HOP));
        float before = bleed->given || at ? bleed->gain : gain;
        for (size_t i = 0; i < MIN(BAND_HOP, count - at); i++)
            samples[at + i] *= before + (gain - before) * (float)i / BAND_HOP;
        bleed->gain = gain;
    }
    buffer_append(output, samples, count * sizeof *samples);
    buffer_consume(&bleed->queue, count * sizeof *samples);
    bleed->given++;
}

/* ---- The stream ---- */

static void bleed_push(ChannelFilter *filter, const float *samples, size_t count, Buffer *output)
{
    Bleed *bleed = (Bleed *)filter;
    BandMeter *meter = &bleed->meter;
    while (count && !bleed->queue.failed) {
        size_t used = bands_push(meter, samples, count);
        float *own = buffer_extend(&bleed->queue, used * sizeof *own);
        for (size_t i = 0; own && i < used; i++) own[i] = samples[i * meter->channels + bleed->own];
        samples += used * (size_t)meter->channels;
        count -= used;
        if (meter->filled) continue;
        for (int c = 0; c < meter->channels; c++) fine_structure_add(&bleed->fine[c], meter, c);
        if (meter->count == (bleed->compared + 1) * CHUNK_FRAMES + LONGEST_LAG)
            compare_chunk(bleed);
        if (bleed->queue.size >= (size_t)AHEAD_CHUNKS * CHUNK * sizeof *own)
            give_chunk(bleed, output);
    }
    output->failed |= bleed->queue.failed;
}

static void bleed_finish(ChannelFilter *filter, Buffer *output)
{
    Bleed *bleed = (Bleed *)filter;
    while (bleed->compared * CHUNK_FRAMES < bleed->meter.count) compare_chunk(bleed);
    while (bleed->queue.size) give_chunk(bleed, output);
}

static void bleed_close(ChannelFilter *filter)
{
    Bleed *bleed = (Bleed *)filter;
    bands_close(&bleed->meter);
    buffer_free(&bleed->queue);
    free(bleed->fine);
    free(bleed);
}

ChannelFilter *bleed_open(int channels, int own)
{
    Bleed *bleed = calloc(1, sizeof *bleed + (size_t)(channels - 1) * sizeof *bleed->others);
    if (!bleed) return NULL;
    bleed->filter = (ChannelFilter){bleed_push, bleed_finish, bleed_close};
    bleed->own = own;
    bleed->count = channels - 1;
    for (int i = 0; i < bleed->count; i++) {
        bleed->others[i].estimator.own = own;
        bleed->others[i].estimator.other = i < own ? i : i + 1;
    }
    bleed->fine = calloc(channels, sizeof *bleed->fine);
    if (bleed->fine && bands_open(&bleed->meter, channels, KEPT_CHUNKS * CHUNK_FRAMES))
        return &bleed->filter;
    bleed_close(&bleed->filter);
    return NULL;
}

int bleed_original(const ChannelFilter *filter)
{
    const Bleed *bleed = (const Bleed *)filter;
    for (int c = 0; c < bleed->own; c++) {
        const OtherChannel *other = &bleed->others[c];
        if (other->copied && (double)other->copied >= COPY_SHARE * (double)other->sounding)
            return c;
    }
    return -1;
}
