/* The speech detector: a small encoder with two outputs for each position. Its weights are built
 * in, and recipes/speech-detector makes them. Read-only once open, so threads may share it. */
#ifndef ASR_MODELS_DETECTOR_DETECTOR_H
#define ASR_MODELS_DETECTOR_DETECTOR_H

#include "models/transformer.h"

enum { DETECTOR_BINS = 40, DETECTOR_STRIDE = 4 };
enum { CLASS_OTHER, CLASS_SPEECH };

extern const TransformerConfig detector_config;

/* Call transformer_free even if this fails. */
bool detector_open(Transformer *detector, Error *error);

/* Its input for unclamped log-mel, [frames][DETECTOR_BINS]: levels relative to the loudest within
 * half a second, so that quiet speech looks like loud speech. `peaks[frames]` is scratch. */
void detector_features(const float *mel, int frames, float *peaks, float *out);

/* [positions][2] for a batch of features. Replaces `sequences` with those of the result. */
Tensor detector_logits(Context *context, const Transformer *detector, Tensor features,
                       Sequences *sequences);

/* The probability of speech in each frame of unclamped log-mel, or NULL after an error. It lives in
 * the context's arena. */
const float *detector_listen(Context *context, const Transformer *detector, const float *mel,
                             int frames);

#endif
