/* A token-and-duration transducer's predictor and joint network (Xu et al., 2023). With no
 * durations it is RNN-T's. */
#ifndef ASR_MODELS_LAYERS_TDT_H
#define ASR_MODELS_LAYERS_TDT_H

#include "models/layers/transformer.h"
#include "ops/heads.h"

void tdt_declare(Transformer *model);

/* Of a batch of texts, each [texts][width]. Zeros come before any token. */
typedef struct {
    Tensor hidden[MAX_PREDICTOR_LAYERS], cells[MAX_PREDICTOR_LAYERS];
} PredictorState;

/* Feeds each text one more token, moves the state on, and returns the text's side of the joint. */
Tensor tdt_predict(Context *context, const Transformer *model, const int32_t *tokens,
                   PredictorState *state);

/* The audio's side of the joint. */
Tensor tdt_project_audio(Context *context, const Transformer *model, Tensor encoded);

/* For each row of `text`, with row `frames[r]` of the audio: the logits of the vocabulary, and then
 * those of the durations. */
Tensor tdt_join(Context *context, const Transformer *model, Tensor audio, const int32_t *frames,
                Tensor text);

/* Each text in `targets` ends with a blank. Adds the gradient as op_tdt_loss does. */
TdtLoss tdt_loss(Context *context, const Transformer *model, Encoding encoding,
                 const int32_t *targets, Sequences texts, int32_t blank);

#endif
