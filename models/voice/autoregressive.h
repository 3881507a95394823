/* The design that writes a few frames at a time, attending to the text and hearing its own last
 * frame through a pre-net, as Tacotron 2 and DCTTS do. Frames are normalised. */
#ifndef ASR_MODELS_VOICE_AUTOREGRESSIVE_H
#define ASR_MODELS_VOICE_AUTOREGRESSIVE_H

#include "models/voice/network.h"

/* What the decoder attends to. Both are [tokens][width]. */
typedef struct {
    Tensor keys, values;
    Sequences sentences;
} TextMemory;

TextMemory autoregressive_remember(Context *context, const VoiceNetwork *network, VoiceTexts texts);

#define FIRST_PLACE (-1.0f)

typedef struct {
    const SpeechFrame *previous; /* the frame before each step; zeros before the first */
    Sequences steps;
    bool noise; /* the pre-net's dropout, keyed by the context */
    Guide guide;
    double *charge;         /* of the guide, if there is one */
    const CacheView *cache; /* for one step alone; NULL when all are given */
    /* The token that the step before each attended to, or FIRST_PLACE. With NULL, a step expects
     * the token that it would reach at the usual pace. */
    const float *places;
} DecoderSteps;

/* Each has a row for each step. */
typedef struct {
    Tensor frames;  /* [frames_per_step][FRAME_VALUES] */
    Tensor stops;   /* the logit that it is the last */
    Tensor queries; /* with which it attended to the text */
} StepResults;

StepResults autoregressive_decode(Context *context, const VoiceNetwork *network, TextMemory memory,
                                  const DecoderSteps *steps);

/* For one sentence: the scores [queries.rows][keys.rows] before the softmax. NULL after an error.
 */
float *autoregressive_scores(Context *context, Tensor queries, Tensor keys);

/* Appends the SpeechFrames of one sentence, which are not normalised. Whatever the weights, it ends
 * by twice the usual length of so many tokens. */
void autoregressive_speak(Context *context, const VoiceNetwork *network, VoiceTexts text,
                          bool noise, Buffer *frames);

#endif
