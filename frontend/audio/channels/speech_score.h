/* How much a channel sounds like speech, which changes the shape of its spectrum with every sound.
 * That costs little, and does not depend on the level. */
#ifndef ASR_FRONTEND_AUDIO_CHANNELS_SPEECH_SCORE_H
#define ASR_FRONTEND_AUDIO_CHANNELS_SPEECH_SCORE_H

#include "frontend/audio/channels/bands.h"

enum { STEP_FRAMES = 3, SCORED_STEPS = 64 }; /* 48 ms, and 3 s */

/* Start from {0}. */
typedef struct {
    int64_t count;
    struct {
        float speech, all;         /* powers */
        float bands[SPEECH_BANDS]; /* in dB */
    } steps[SCORED_STEPS];         /* a ring */
} SpeechHistory;

typedef struct {
    /* In dB over 0.1 s. Between the 10th and 90th percentile, LibriSpeech has 6.5 to 9.3, AMI's
     * meetings 3.2 to 7.8, speech 5 dB above noise 3.2 to 4.7, five pieces of music 2.5 to 5.5, and
     * rain and engines 1.2 to 2.4. */
    float change;
    float peak, mean; /* powers in the speech band */
    float mean_of_all;
} SpeechScore;

/* Adds a step, with its mean power in each of the BANDS. */
void speech_history_add(SpeechHistory *history, const float *bands);

/* Of the latest steps. */
SpeechScore speech_score(const SpeechHistory *history);

#endif
