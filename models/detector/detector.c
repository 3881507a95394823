#include "models/detector/detector.h"

#include <math.h>

#include "base/embed.h"
#include "frontend/log_mel.h"

/* Little-endian floats, in the order of the parameters. */
EMBED(detector_weights, "models/detector/weights.f32");

const TransformerConfig detector_config = {
    .mel_bins = DETECTOR_BINS,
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

bool detector_open(Transformer *detector, Error *error)
{
    if (!transformer_init(detector, &detector_config, error)) return false;
    const char *next = detector_weights;
    for (size_t i = 0; i < detector->parameters.count; i++) {
        Tensor *values = &detector->parameters.items[i].weight->values;
        values->data = (float *)next;
        next += tensor_size(*values);
    }
    return (uintptr_t)next == (uintptr_t)detector_weights_end ||
           FAIL(error, ASR_ERROR_FORMAT,
                "this build's speech detector has weights of another shape");
}

void detector_features(const float *mel, int frames, float *peaks, float *out)
{
    enum { RADIUS = 50, RANGE = 7, FAINTEST_PEAK = -7 };
    for (int t = 0; t < frames; t++)
        peaks[t] = log_mel_peak(mel + t * DETECTOR_BINS, DETECTOR_BINS);
    for (int t = 0; t < frames; t++) {
        float peak = FAINTEST_PEAK;
        for (int near = MAX(t - RADIUS, 0); near < MIN(t + RADIUS, frames); near++)
            peak = MAX(peak, peaks[near]);
        for (int i = t * DETECTOR_BINS; i < (t + 1) * DETECTOR_BINS; i++)
            out[i] = (MAX(mel[i] - peak, -RANGE) + 3) / 2;
    }
}

Tensor detector_logits(Context *context, const Transformer *detector, Tensor features,
                       Sequences *sequences)
{
    return transformer_ctc_logits(context, detector,
                                  transformer_encode(context, detector, features, sequences, NULL));
}

const float *detector_listen(Context *context, const Transformer *detector, const float *mel,
                             int frames)
{
    float *speech = context_push(context, sizeof *speech * frames);
    float *features = context_push(context, sizeof *features * frames * DETECTOR_BINS);
    if (!speech || !features) return NULL;
    detector_features(mel, frames, speech, features);
    bool quantized = context->quantized;
    context->quantized = false;
    Tensor logits =
        detector_logits(context, detector, op_input(context, features, frames, DETECTOR_BINS),
                        &(Sequences){1, (int[]){0, frames}});
    context->quantized = quantized;
    const float *values = op_output(context, logits);
    for (int t = 0; values && t < frames; t++) {
        const float *own = values + t / DETECTOR_STRIDE * logits.cols;
        speech[t] = 1 / (1 + expf(own[CLASS_OTHER] - own[CLASS_SPEECH]));
    }
    return values ? speech : NULL;
}
