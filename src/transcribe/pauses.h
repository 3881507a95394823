/* Where to cut a recording into windows that can be decoded independently. */
#ifndef ASR_TRANSCRIBE_PAUSES_H
#define ASR_TRANSCRIBE_PAUSES_H

#include <stdbool.h>

/* Unclamped log-mel, [count][bins]. */
typedef struct {
    const float *values;
    int count, bins;
} MelFrames;

/* The frames to have at hand, unless the recording ends sooner, to cut a window of `longest`. */
int pause_lookahead(int longest);

/* The length of the next window: all the frames if they fit, or else up to a pause. It leaves a few
 * seconds for the last window, because the model invents words for a scrap of audio. */
int pause_find(MelFrames frames, int longest);

/* Too short to hold a word, or no louder than the noise of 16-bit samples. */
bool frames_are_silent(MelFrames frames);

#endif
