#include "frontend/features/pauses.h"

#include <math.h>
#include <stddef.h>
#include <sys/param.h>

#include "frontend/features/log_mel.h"

/* Quiet is judged over half a second, so that a sentence's end wins over a gap between words. */
enum { PAUSE_RADIUS = 25, SHORTEST_WORD = 10 };

/* In log10 of power: what a pause half a window earlier must gain, and the noise of 16 bits. */
#define EARLINESS_COST 0.5f
#define SILENT_PEAK (-7.0f)
#define SPEECH_COST 3.0f /* where the detector has spoken, loudness matters little */
#define USUAL_PEAK 1.0f
#define FAR_QUIETER 1.5f

static int shortest_last_window(int longest)
{
    return longest / 6;
}

int pause_lookahead(int longest)
{
    return longest + shortest_last_window(longest);
}

/* The mean over bins, which unlike total power shows a fricative above a hum. */
static float loudness(MelFrames frames, int frame, float floor)
{
    frame = MAX(0, MIN(frame, frames.count - 1));
    const float *values = frames.values + (size_t)frame * frames.bins;
    float sum = 0;
    for (int i = 0; i < frames.bins; i++) sum += MAX(values[i], floor);
    float mean = sum / (float)frames.bins;
    return frames.marks ? mean / 4 + (frames.marks[frame].spoken ? SPEECH_COST : 0) : mean;
}

/* `earliness` is the cost of each frame before `last`. */
static int find_quietest(MelFrames frames, int first, int last, double earliness)
{
    /* The model is given nothing below this. */
    float floor = log_mel_peak(frames.values, (size_t)last * frames.bins) - 8;
    int best = last;
    double sum = 0, lowest = INFINITY;
    for (int t = first - PAUSE_RADIUS; t < first + PAUSE_RADIUS; t++)
        sum += loudness(frames, t, floor);
    for (int cut = first; cut <= last; cut++) {
        /* The frames at the cut count again, to place it in the gap when a pause is short. */
        double at_cut = 0;
        for (int t = cut - 3; t < cut + 3; t++) at_cut += loudness(frames, t, floor) / 6;
        double cost = sum / (2 * PAUSE_RADIUS) + at_cut / 2 + earliness * (last - cut);
        if (cost <= lowest) {
            lowest = cost;
            best = cut;
        }
        sum += loudness(frames, cut + PAUSE_RADIUS, floor) -
               loudness(frames, cut - PAUSE_RADIUS, floor);
    }
    return best;
}

int pause_find(MelFrames frames, int longest)
{
    if (frames.count <= longest) return frames.count;
    int last = MIN(longest, frames.count - shortest_last_window(longest));
    return find_quietest(frames, longest / 2, last, 2.0 * EARLINESS_COST / longest);
}

int pause_within(MelFrames frames, int first, int last)
{
    last = MAX(1, MIN(last, frames.count));
    return find_quietest(frames, MAX(1, MIN(first, last)), last, 0);
}

int frames_spoken(MelFrames frames, int begin, int end)
{
    int count = 0;
    for (int t = begin; t < MIN(end, frames.count); t++) count += frames.marks[t].spoken;
    return count;
}

/* Moves past speech and the pause after it, and returns where that pause began. */
static int pass_phrase(MelFrames frames, int *frame)
{
    while (*frame < frames.count && frames.marks[*frame].spoken) ++*frame;
    int pause = *frame;
    while (*frame < frames.count && !frames.marks[*frame].spoken) ++*frame;
    return pause;
}

int pause_after_turn(MelFrames frames)
{
    enum { SHORTEST_TURN = 200, SHORTEST_PAUSE = 50 };
    for (int frame = 0, spoken = 0; frame < frames.count;) {
        int begin = frame, pause = pass_phrase(frames, &frame);
        spoken += pause - begin;
        if (spoken >= SHORTEST_TURN && frame - pause >= SHORTEST_PAUSE && frame < frames.count)
            return (pause + frame) / 2;
    }
    return frames.count;
}

void frames_level(MelFrames frames, float *values)
{
    enum { SHORTEST_PHRASE = 30 }; /* anything less may be a breath */
    size_t bins = frames.bins;
    float loudest = MAX(USUAL_PEAK, log_mel_peak(values, frames.count * bins));
    for (int frame = 0, first = 0; frame < frames.count;) {
        int begin = frame, pause = pass_phrase(frames, &frame);
        if (pause - begin < SHORTEST_PHRASE && frame < frames.count) continue;
        int end = frame < frames.count ? (pause + frame) / 2 : frame;
        float lack = loudest - log_mel_peak(values + first * bins, (end - first) * bins);
        for (size_t i = first * bins; lack > FAR_QUIETER && i < end * bins; i++)
            values[i] += lack - FAR_QUIETER / 2;
        first = end;
    }
}

bool frames_are_silent(MelFrames frames)
{
    return frames.count < SHORTEST_WORD ||
           log_mel_peak(frames.values, (size_t)frames.count * frames.bins) < SILENT_PEAK;
}
