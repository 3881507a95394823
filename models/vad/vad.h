/* Voice activity detection (VAD): a small encoder with two outputs for each position. Its weights
 * are built in, and recipes/speech-detector makes them. Read-only once open, so threads may share
 * it. */
#ifndef ASR_MODELS_VAD_VAD_H
#define ASR_MODELS_VAD_VAD_H

#include "models/layers/transformer.h"

enum { VAD_BINS = 40, VAD_STRIDE = 4 };
enum { VAD_LOWEST_BIN = 2 }; /* of the speech band, which starts at 150 Hz */
enum { CLASS_OTHER, CLASS_SPEECH };

extern const TransformerConfig vad_config;

/* Call transformer_free even if this fails. */
bool vad_open(Transformer *vad, Error *error);

/* Its input for unclamped log-mel, [frames][VAD_BINS]: levels relative to the speech band's
 * loudest within half a second, so that quiet speech looks like loud speech and rumble hides none.
 * `peaks[frames]` is scratch. */
void vad_features(const float *mel, int frames, float *peaks, float *out);

/* [positions][2] for a batch of features. Replaces `sequences` with those of the result. */
Tensor vad_logits(Context *context, const Transformer *vad, Tensor features, Sequences *sequences);

/* The probability of speech in each frame of unclamped log-mel, or NULL after an error. It lives in
 * the context's arena. */
float *vad_probabilities(Context *context, const Transformer *vad, const float *mel, int frames);

#endif
