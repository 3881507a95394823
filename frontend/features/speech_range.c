#include "frontend/features/speech_range.h"

#include <math.h>

enum { SUSTAIN_FRAMES = 6, MARGIN_FRAMES = 5 };

#define SPEECH_SHARE 0.35F /* of the way from the quietest level to the loudest */
#define SPEECH_RANGE 3.0F  /* 30 dB: below digital silence's share, mere noise would pass */

/* From the first loud stretch to the last. A stretch's level is that of its quietest frame, so
 * that a click is not taken for speech. */
FrameRange speech_range(const float *mel, int frames, int bins, float *levels)
{
    for (int frame = 0; frame < frames; frame++) {
        float sum = 0;
        for (int bin = 0; bin < bins; bin++) sum += *mel++;
        levels[frame] = sum / (float)bins;
    }
    int stretches = frames - SUSTAIN_FRAMES + 1;
    if (stretches < 1) {
        for (int frame = 0; frame < frames; frame++) levels[frame] = 0;
        return (FrameRange){0, frames};
    }
    float quietest = INFINITY, loudest = -INFINITY;
    for (int at = 0; at < stretches; at++) {
        for (int i = 1; i < SUSTAIN_FRAMES; i++) levels[at] = fminf(levels[at], levels[at + i]);
        quietest = fminf(quietest, levels[at]);
        loudest = fmaxf(loudest, levels[at]);
    }
    float least = fmaxf(quietest + SPEECH_SHARE * (loudest - quietest), loudest - SPEECH_RANGE);
    for (int frame = 0; frame < frames; frame++) levels[frame] -= least;
    int first = 0, last = stretches - 1;
    while (first < last && levels[first] < 0) first++;
    while (first < last && levels[last] < 0) last--;
    int begin = first - MARGIN_FRAMES, end = last + SUSTAIN_FRAMES + MARGIN_FRAMES;
    return (FrameRange){begin > 0 ? begin : 0, end < frames ? end : frames};
}
