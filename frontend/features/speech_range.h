/* Where the speech in an utterance begins and ends, judged by loudness alone. */
#ifndef ASR_FRONTEND_FEATURES_SPEECH_RANGE_H
#define ASR_FRONTEND_FEATURES_SPEECH_RANGE_H

typedef struct {
    int begin, end;
} FrameRange;

/* For centred log-mel, [frames][bins], and never empty if there is a frame. Leaves
 * `levels[frames]` below 0 where it is too quiet for speech. */
FrameRange speech_range(const float *mel, int frames, int bins, float *levels);

#endif
