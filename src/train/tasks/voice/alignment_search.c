#include "train/tasks/voice/alignment_search.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

void alignment_search(float *scores, int frames, int tokens, int *durations)
{
    for (int i = 1; i < tokens; i++) scores[i] = -INFINITY;
    for (int t = 1; t < frames; t++) {
        float *row = scores + (size_t)t * tokens;
        const float *before = row - tokens;
        row[0] += before[0];
        for (int i = 1; i < tokens; i++) row[i] += MAX(before[i], before[i - 1]);
    }
    memset(durations, 0, tokens * sizeof *durations);
    for (int t = frames - 1, i = tokens - 1; t >= 0; t--) {
        durations[i]++;
        if (i == 0 || t == 0) continue;
        const float *before = scores + (size_t)(t - 1) * tokens;
        if (i == t || before[i - 1] > before[i]) i--;
    }
}

void alignment_add_prior(float *scores, int frames, int tokens, float weight)
{
    for (int t = 0; t < frames; t++) {
        float share = ((float)t + 0.5f) / (float)frames, centre = share * (float)tokens - 0.5f;
        float variance =
            (float)tokens * share * (1 - share) * (1 + (float)tokens / (float)frames) + 1;
        for (int i = 0; i < tokens; i++)
            *scores++ -= weight * ((float)i - centre) * ((float)i - centre) / (2 * variance);
    }
}
