/* Pitch, by Boersma's method (1993): the peaks of each frame's autocorrelation, and the cheapest
 * path through them. */
#ifndef ASR_FRONTEND_FEATURES_PITCH_H
#define ASR_FRONTEND_FEATURES_PITCH_H

#include "frontend/features/spectrum.h"

enum { PITCH_LOWEST_HZ = 55, PITCH_HIGHEST_HZ = 600, PITCH_CANDIDATES = 6 };

/* The first stands for no pitch. */
typedef struct {
    float pitch[PITCH_CANDIDATES], strength[PITCH_CANDIDATES];
    uint8_t came_from[PITCH_CANDIDATES];
    float level;
} PitchCandidates;

/* From a frame's magnitudes[SPECTRUM_BINS]. The transform must be open both ways. */
void pitch_find_candidates(Fft *fft, const float *magnitudes, PitchCandidates *found);

/* Sets the `pitch` and `voicing` of each of `count` > 0 frames. */
void pitch_track(PitchCandidates *candidates, int count, SpeechFrame *frames);

#endif
