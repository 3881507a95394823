/* Where to cut a recording into windows that can be decoded independently. */
#ifndef ASR_FRONTEND_FEATURES_PAUSES_H
#define ASR_FRONTEND_FEATURES_PAUSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t source; /* the frame's number in the recording */
    bool spoken;
    float chance; /* the detector's probability of speech */
} FrameMark;

/* Unclamped log-mel, [count][bins]. */
typedef struct {
    const float *values;
    int count, bins;
    const FrameMark *marks; /* of each frame, if the speech detector chose them; else NULL */
} MelFrames;

static inline MelFrames mel_part(MelFrames frames, int begin, int end)
{
    return (MelFrames){frames.values + (size_t)begin * frames.bins, end - begin, frames.bins,
                       frames.marks ? frames.marks + begin : NULL};
}

/* The frames to have at hand, unless the recording ends sooner, to cut a window of `longest`. */
int pause_lookahead(int longest);

/* The length of the next window: all the frames if they fit, or else up to a pause. It leaves a few
 * seconds for the last window, because the model invents words for a scrap of audio. */
int pause_find(MelFrames frames, int longest);

/* The best place for a cut from `first` to `last`, which are brought within the frames. */
int pause_within(MelFrames frames, int first, int last);

/* How many from `begin` to `end` - 1 are marked as speech. */
int frames_spoken(MelFrames frames, int begin, int end);

/* The middle of the first pause of half a second that follows some seconds of speech, or the count.
 * The frames must have marks, as they must for the next. */
int pause_after_turn(MelFrames frames);

/* Raises each stretch between two pauses that is far quieter than the loudest, or than usual
 * speech, since the model passes over those. `values` are the frames' own. */
void frames_level(MelFrames frames, float *values);

/* Too short to hold a word, or no louder than the noise of 16-bit samples. */
bool frames_are_silent(MelFrames frames);

#endif
