#include "transcribe/pauses.h"

#include <math.h>
#include <stddef.h>
#include <sys/param.h>

#include "frontend/log_mel.h"

/* Quiet is judged over half a second, so that a sentence's end wins over a gap between words. */
enum { PAUSE_RADIUS = 25, SHORTEST_WORD = 10 };

/* In log10 of power: what a pause half a window earlier must gain, and the noise of 16 bits. */
#define EARLINESS_COST 0.5f
#define SILENT_PEAK (-7.0f)

static int shortest_last_window(int longest)
{
    return longest / 6;
}

int pause_lookahead(int longest)
{
    return longest + shortest_last_window(longest);
}

/* The mean over bins, which unlike total power hears a fricative above a hum. */
static float loudness(MelFrames frames, int frame, float floor)
{
    const float *values =
        frames.values + (size_t)MAX(0, MIN(frame, frames.count - 1)) * frames.bins;
    float sum = 0;
    for (int i = 0; i < frames.bins; i++) sum += MAX(values[i], floor);
    return sum / (float)frames.bins;
}

int pause_find(MelFrames frames, int longest)
{
    if (frames.count <= longest) return frames.count;
    int first = longest / 2, last = MIN(longest, frames.count - shortest_last_window(longest)),
        best = last;
    /* The model hears nothing below this. */
    float floor = log_mel_peak(frames.values, (size_t)longest * frames.bins) - 8;
    double sum = 0, lowest = INFINITY;
    for (int t = first - PAUSE_RADIUS; t < first + PAUSE_RADIUS; t++)
        sum += loudness(frames, t, floor);
    for (int cut = first; cut <= last; cut++) {
        /* The frames at the cut count again, to place it in the gap when a pause is short. */
        double at_cut = 0;
        for (int t = cut - 3; t < cut + 3; t++) at_cut += loudness(frames, t, floor) / 6;
        double cost =
            sum / (2 * PAUSE_RADIUS) + at_cut / 2 + EARLINESS_COST * (longest - cut) / first;
        if (cost <= lowest) {
            lowest = cost;
            best = cut;
        }
        sum += loudness(frames, cut + PAUSE_RADIUS, floor) -
               loudness(frames, cut - PAUSE_RADIUS, floor);
    }
    return best;
}

bool frames_are_silent(MelFrames frames)
{
    return frames.count < SHORTEST_WORD ||
           log_mel_peak(frames.values, (size_t)frames.count * frames.bins) < SILENT_PEAK;
}
