/* The design that writes every frame at once, from each token's duration and pitch, as FastPitch
 * does (Łańcucki, 2021). Frames and pitches are normalised. */
#ifndef ASR_MODELS_VOICE_PARALLEL_H
#define ASR_MODELS_VOICE_PARALLEL_H

#include "models/voice/network.h"

/* Both are [tokens][1]. */
typedef struct {
    Tensor durations; /* as logarithms of frames */
    Tensor pitches;
} PredictedProsody;

/* No gradient goes from it to the encoder. */
PredictedProsody parallel_predict(Context *context, const VoiceNetwork *network, VoiceTexts texts,
                                  Tensor encoded);

typedef struct {
    const int *durations; /* of each token, in frames: at least 1 */
    const float *pitches; /* of each token */
    /* Of each frame, if known. It only places the harmonics, so it gives no sound away. */
    const float *true_contour;
} Prosody;

/* Each has a row for each frame. */
typedef struct {
    Tensor bands, voicing; /* the latter a logit */
    const float *contour;  /* the pitch, on straight lines between the tokens' */
    const int32_t *owners; /* each frame's token; NULL after an error */
} ParallelFrames;

ParallelFrames parallel_write(Context *context, const VoiceNetwork *network, VoiceTexts texts,
                              Tensor encoded, Prosody prosody);

/* Appends the SpeechFrames of one sentence, which are not normalised. */
void parallel_speak(Context *context, const VoiceNetwork *network, VoiceTexts text, Buffer *frames);

#endif
