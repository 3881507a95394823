#include "frontend/features/pitch.h"

#include <math.h>

/* Strengths are correlations. These are Praat's usual values, with the costs at our frame rate. */
#define VOICING_THRESHOLD 0.45f
#define SILENCE_THRESHOLD 0.03f /* of the loudest frame's level */
#define OCTAVE_BONUS 0.02f      /* since a periodic sound also repeats at twice its period */
#define OCTAVE_JUMP_COST 0.22f
#define VOICING_CHANGE_COST 0.09f

#define PITCH_OF_NOISE 5.0f /* 148 Hz, for a recording that has no voiced frame */

enum { LOWEST_BIN = 3, HIGHEST_BIN = 160 }; /* hum lies below, and harmonics fade above */

/* The Hann window's own autocorrelation. */
static float window_correlation(float lag)
{
    float share = lag / SPECTRUM_WINDOW, angle = 2 * (float)M_PI * share;
    return (1 - share) * (2 + cosf(angle)) / 3 + sinf(angle) / (2 * (float)M_PI);
}

static void offer(PitchCandidates *found, float pitch, float strength)
{
    int weakest = 1;
    for (int i = 2; i < PITCH_CANDIDATES; i++) {
        if (found->strength[i] < found->strength[weakest]) weakest = i;
    }
    if (strength <= found->strength[weakest]) return;
    found->pitch[weakest] = pitch;
    found->strength[weakest] = strength;
}

void pitch_find_candidates(Fft *fft, const float *magnitudes, PitchCandidates *found)
{
    *found = (PitchCandidates){0};
    for (int i = 1; i < PITCH_CANDIDATES; i++) found->strength[i] = -INFINITY;
    for (int bin = 0; bin <= SPECTRUM_BINS; bin++) {
        bool heard = bin >= LOWEST_BIN && bin <= HIGHEST_BIN;
        fft->output[bin][0] = heard ? magnitudes[bin] * magnitudes[bin] : 0;
        fft->output[bin][1] = 0;
    }
    fft_invert(fft);
    const float *sums = fft->input;
    found->level = sqrtf(fmaxf(sums[0], 0));
    for (int lag = ASR_SAMPLE_RATE / PITCH_HIGHEST_HZ; lag <= ASR_SAMPLE_RATE / PITCH_LOWEST_HZ;
         lag++) {
        if (!(sums[lag] > 0 && sums[lag] > sums[lag - 1] && sums[lag] >= sums[lag + 1])) continue;
        /* The top of a parabola through the three. */
        float slope = (sums[lag + 1] - sums[lag - 1]) / 2;
        float shift = slope / ((sums[lag] - sums[lag - 1]) + (sums[lag] - sums[lag + 1]));
        float period = (float)lag + shift, hz = ASR_SAMPLE_RATE / period;
        float strength = (sums[lag] + slope * shift / 2) / (sums[0] * window_correlation(period));
        offer(found, logf(hz),
              fminf(strength, 1 / strength) + OCTAVE_BONUS * log2f(hz / PITCH_HIGHEST_HZ));
    }
}

static float step_cost(const PitchCandidates *before, int from, const PitchCandidates *now, int to)
{
    if (!from || !to) return from == to ? 0 : VOICING_CHANGE_COST;
    return OCTAVE_JUMP_COST * fabsf(now->pitch[to] - before->pitch[from]) / (float)M_LN2;
}

/* Leaves in each strength that of the best path which ends there, less the best of its frame's. */
static int search_paths(PitchCandidates *candidates, int count)
{
    float loudest = 0;
    for (int t = 0; t < count; t++) loudest = fmaxf(loudest, candidates[t].level);
    int best = 0;
    for (int t = 0; t < count; t++) {
        PitchCandidates *now = &candidates[t];
        float loudness = loudest > 0 ? now->level / loudest : 0;
        now->strength[0] = VOICING_THRESHOLD +
                           fmaxf(2 - loudness * (1 + VOICING_THRESHOLD) / SILENCE_THRESHOLD, 0);
        for (int to = 0; t && to < PITCH_CANDIDATES; to++) {
            float most = -INFINITY;
            for (int from = 0; from < PITCH_CANDIDATES; from++) {
                float score = now[-1].strength[from] - step_cost(now - 1, from, now, to);
                if (score <= most) continue;
                most = score;
                now->came_from[to] = (uint8_t)from;
            }
            now->strength[to] += most;
        }
        best = 0;
        for (int i = 1; i < PITCH_CANDIDATES; i++)
            best = now->strength[i] > now->strength[best] ? i : best;
        float top = now->strength[best];
        for (int i = 0; i < PITCH_CANDIDATES; i++) now->strength[i] -= top;
    }
    return best;
}

static void fill_gaps(SpeechFrame *frames, int count)
{
    for (int last = -1, next = 0; next <= count; next++) {
        if (next < count && frames[next].voicing == 0) continue;
        float to = next < count ? frames[next].pitch
                   : last >= 0  ? frames[last].pitch
                                : PITCH_OF_NOISE;
        float from = last >= 0 ? frames[last].pitch : to;
        for (int t = last + 1; t < next; t++)
            frames[t].pitch = from + (to - from) * (float)(t - last) / (float)(next - last);
        last = next;
    }
}

void pitch_track(PitchCandidates *candidates, int count, SpeechFrame *frames)
{
    for (int t = count - 1, chosen = search_paths(candidates, count); t >= 0; t--) {
        frames[t].pitch = candidates[t].pitch[chosen];
        frames[t].voicing = chosen != 0;
        chosen = candidates[t].came_from[chosen];
    }
    fill_gaps(frames, count);
}
