#include "models/vad/vad.h"

#include <math.h>

#include "base/embed.h"
#include "frontend/features/log_mel.h"

/* Little-endian floats, in the order of the parameters. */
EMBED(vad_weights, "models/vad/weights.f32");

const TransformerConfig vad_config = {
    .mel_bins = VAD_BINS,
    .width = 64,
    .vocabulary = 2,
    .encoder =
        {.layers = 4, .heads = 2, .hidden = 128, .position_kind = POSITIONS_ROTARY, .context = 12},
    .decoder = {.position_kind = POSITIONS_ROTARY},
    .tied_output = true,
    .stem = STEM_2D,
    .extra_halvings = 1,
    .stem_channels = 16,
    .convolution_taps = 9,
    .scaled_inputs = true,
    .ctc = true,
};

bool vad_open(Transformer *vad, Error *error)
{
    if (!transformer_init(vad, &vad_config, error)) return false;
    const char *next = vad_weights;
    for (size_t i = 0; i < vad->parameters.count; i++) {
        Tensor *values = &vad->parameters.items[i].weight->values;
        values->data = (float *)next;
        next += tensor_size(*values);
    }
    return (uintptr_t)next == (uintptr_t)vad_weights_end ||
           FAIL(error, ASR_ERROR_FORMAT,
                "this build's speech detector has weights of another shape");
}

void vad_features(const float *mel, int frames, float *peaks, float *out)
{
    enum { RADIUS = 50, RANGE = 7, FAINTEST_PEAK = -7 };
    for (int t = 0; t < frames; t++)
        peaks[t] = log_mel_peak(mel + t * VAD_BINS + VAD_LOWEST_BIN, VAD_BINS - VAD_LOWEST_BIN);
    for (int t = 0; t < frames; t++) {
        float peak = FAINTEST_PEAK;
        for (int near = MAX(t - RADIUS, 0); near < MIN(t + RADIUS, frames); near++)
            peak = MAX(peak, peaks[near]);
        for (int i = t * VAD_BINS; i < (t + 1) * VAD_BINS; i++)
            out[i] = (MIN(MAX(mel[i] - peak, -RANGE), 0) + 3) / 2;
    }
}

Tensor vad_logits(Context *context, const Transformer *vad, Tensor features, Sequences *sequences)
{
    return transformer_ctc_logits(context, vad,
                                  transformer_encode(context, vad, features, sequences, NULL));
}

float *vad_probabilities(Context *context, const Transformer *vad, const float *mel, int frames)
{
    float *speech = context_push(context, sizeof *speech * frames);
    float *features = context_push(context, sizeof *features * frames * VAD_BINS);
    if (!speech || !features) return NULL;
    vad_features(mel, frames, speech, features);
    bool quantized = context->quantized;
    context->quantized = false;
    Tensor logits = vad_logits(context, vad, op_input(context, features, frames, VAD_BINS),
                               &(Sequences){1, (int[]){0, frames}});
    context->quantized = quantized;
    const float *values = op_output(context, logits);
    for (int t = 0; values && t < frames; t++) {
        const float *own = values + t / VAD_STRIDE * logits.cols;
        speech[t] = 1 / (1 + expf(own[CLASS_OTHER] - own[CLASS_SPEECH]));
    }
    return values ? speech : NULL;
}
