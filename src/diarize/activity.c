#include "diarize/activity.h"

#include <math.h>
#include <string.h>

/* In frames, of which a second has 59. */
enum {
    LONGEST = 178,     /* subsegment; a longer run is cut where it is quietest, */
    SHORTEST_CUT = 45, /* but not into parts below this */
    SHORTEST = 6,      /* less is no speech */
    BRIDGED = 4,       /* a gap that does not end a run */
    QUIET_REACH = 4,   /* either side of a cut, over which its level is taken */
    PAUSE = 18,        /* a run is also cut at so long a pause, */
    PAUSE_MARGIN = 18, /* unless that is this near its ends */
};

/* 20 dB under the loudest frame. Cutting at such pauses halved the wrong words on AMI. */
#define PAUSE_DEPTH 4.6f

static ActivityFrame *frame_at(const Activity *activity, int64_t frame)
{
    return (ActivityFrame *)activity->frames.data + (frame - activity->first);
}

static int64_t frames_end(const Activity *activity)
{
    return activity->first + (int64_t)(activity->frames.size / sizeof(ActivityFrame));
}

/* Each local speaker's probability. Returns the likeliest set. */
static uint8_t read_frame(const float *logits, float speakers[LOCAL_SPEAKERS])
{
    int best = 0;
    for (int c = 1; c < SEGMENTATION_CLASSES; c++) best = logits[c] > logits[best] ? c : best;
    float total = 0;
    memset(speakers, 0, LOCAL_SPEAKERS * sizeof *speakers);
    for (int c = 0; c < SEGMENTATION_CLASSES; c++) {
        float odds = expf(logits[c] - logits[best]);
        total += odds;
        for (int s = 0; s < LOCAL_SPEAKERS; s++)
            speakers[s] += segmentation_sets[c] >> s & 1 ? odds : 0;
    }
    for (int s = 0; s < LOCAL_SPEAKERS; s++) speakers[s] /= total;
    return segmentation_sets[best];
}

/* The lane of each local speaker: the order that agrees best with the windows before. */
static const int *match_lanes(const Activity *activity, int64_t first,
                              float speakers[][LOCAL_SPEAKERS], int count)
{
    static const int orders[][LOCAL_SPEAKERS] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                                 {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int *best = orders[0];
    float most = -1;
    for (size_t o = 0; o < COUNT_OF(orders); o++) {
        float shared = 0;
        for (int t = 0; t < MIN(count, frames_end(activity) - first); t++) {
            const ActivityFrame *frame = frame_at(activity, first + t);
            for (int s = 0; s < LOCAL_SPEAKERS; s++)
                shared += speakers[t][s] * frame->lanes[orders[o][s]] / frame->weight;
        }
        if (shared > most) best = orders[o];
        most = fmaxf(most, shared);
    }
    return best;
}

static float level_of(const float *samples)
{
    float power = 1e-10f;
    for (int i = 0; i < SEGMENTATION_HOP; i++) {
        /* The difference leaves out hum and rumble. */
        float change = samples[i + 1] - samples[i];
        power += change * change;
    }
    return logf(power);
}

void activity_add_window(Activity *activity, int64_t first, const float *samples, Tensor logits,
                         LocalSpeakers *local)
{
    float speakers[WINDOW_FRAMES][LOCAL_SPEAKERS] = {0};
    uint8_t sets[WINDOW_FRAMES];
    *local = (LocalSpeakers){0};
    for (int t = 0; t < logits.rows; t++) sets[t] = read_frame(tensor_row(logits, t), speakers[t]);
    const int *lanes = match_lanes(activity, first, speakers, logits.rows);
    for (int t = 0; t < logits.rows; t++) {
        if (first + t == frames_end(activity)) {
            ActivityFrame frame = {
                .level = level_of(samples + FIRST_FRAME_SAMPLE + t * SEGMENTATION_HOP)};
            buffer_append(&activity->frames, &frame, sizeof frame);
        }
        if (activity->frames.failed) return;
        /* A window is surest in its middle. */
        float weight = (float)MIN(t + 1, WINDOW_FRAMES - t);
        ActivityFrame *frame = frame_at(activity, first + t);
        frame->weight += weight;
        for (int s = 0; s < LOCAL_SPEAKERS; s++) {
            frame->lanes[lanes[s]] += weight * speakers[t][s];
            local->sets[t] |= (sets[t] >> s & 1) << lanes[s];
        }
    }
}

static int speaker_count(const ActivityFrame *frame)
{
    return (int)((frame->lanes[0] + frame->lanes[1] + frame->lanes[2]) / frame->weight + 0.5f);
}

bool activity_overlaps(const Activity *activity, int64_t frame)
{
    return speaker_count(frame_at(activity, frame)) > 1;
}

/* Windows may agree that someone speaks and not on who, so the count is settled first. */
static bool speaks(const Activity *activity, int lane, int64_t number)
{
    const ActivityFrame *frame = frame_at(activity, number);
    int ahead = 0;
    for (int other = 0; other < LOCAL_SPEAKERS; other++) {
        ahead += other < lane ? frame->lanes[other] >= frame->lanes[lane]
                              : frame->lanes[other] > frame->lanes[lane];
    }
    return ahead < speaker_count(frame);
}

/* If the segmentation has missed a change of speaker, it is likeliest to be in a pause. */
static int64_t quietest(const Activity *activity, int64_t from, int64_t to)
{
    int64_t best = from;
    float least = INFINITY;
    for (int64_t cut = from; cut <= to; cut++) {
        float level = 0;
        for (int i = -QUIET_REACH; i < QUIET_REACH; i++)
            level += frame_at(activity, cut + i)->level;
        if (level < least) best = cut;
        least = fminf(least, level);
    }
    return best;
}

/* The middle of the first pause that has speech on both sides of it, or -1. */
static int64_t first_pause(const Activity *activity, int64_t begin, int64_t end)
{
    float loudest = -INFINITY;
    for (int64_t t = begin; t < end; t++) loudest = fmaxf(loudest, frame_at(activity, t)->level);
    for (int64_t t = begin, quiet = 0; t < end; t++) {
        if (frame_at(activity, t)->level < loudest - PAUSE_DEPTH) {
            quiet++;
            continue;
        }
        if (quiet >= PAUSE && t - quiet - begin >= PAUSE_MARGIN && end - t >= PAUSE_MARGIN)
            return t - quiet / 2;
        quiet = 0;
    }
    return -1;
}

/* The end of the subsegment that begins there, or -1 if that depends on frames from `limit` on. */
static int64_t find_end(const Activity *activity, int lane, int64_t begin, int64_t limit, bool last)
{
    int64_t end = begin + 1, t = end;
    for (; t < limit && t - end <= BRIDGED && end - begin < LONGEST + SHORTEST_CUT; t++) {
        if (speaks(activity, lane, t)) end = t + 1;
    }
    if (t == limit && !last) return -1;
    int64_t pause = first_pause(activity, begin, end);
    if (pause >= 0) return pause;
    if (end - begin <= LONGEST) return end;
    return quietest(activity, begin + SHORTEST_CUT, MIN(begin + LONGEST, end - SHORTEST_CUT));
}

void activity_cut(Activity *activity, int64_t settled, Buffer *subsegments)
{
    int64_t limit = MIN(settled, frames_end(activity));
    for (int lane = 0; lane < LOCAL_SPEAKERS; lane++) {
        for (int64_t *begin = &activity->cursors[lane]; *begin < limit;) {
            if (!speaks(activity, lane, *begin)) {
                ++*begin;
                continue;
            }
            int64_t end = find_end(activity, lane, *begin, limit, settled == INT64_MAX);
            if (end < 0) break;
            int alone = 0;
            for (int64_t t = *begin; t < end; t++) alone += !activity_overlaps(activity, t);
            Subsegment found = {*begin, end, (float)(alone * FRAME_SECONDS), lane,
                                subsegments->size / sizeof found};
            if (end - *begin >= SHORTEST) buffer_append(subsegments, &found, sizeof found);
            *begin = end;
        }
    }
}

void activity_forget(Activity *activity)
{
    int64_t first = activity->cursors[0];
    for (int lane = 1; lane < LOCAL_SPEAKERS; lane++) first = MIN(first, activity->cursors[lane]);
    buffer_consume(&activity->frames, (first - activity->first) * sizeof(ActivityFrame));
    activity->first = first;
}
