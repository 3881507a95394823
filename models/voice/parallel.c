#include "models/voice/parallel.h"

#include <math.h>
#include <string.h>

#define EDGE_FRAMES 2.0f
#define LONGEST_TOKEN 125.0 /* frames, or 2 s */

PredictedProsody parallel_predict(Context *context, const VoiceNetwork *network, VoiceTexts texts,
                                  Tensor encoded)
{
    const ParallelParts *parts = &network->parallel;
    encoded.grad = NULL;
    Tensor x = voice_convolve(context, parts->prosody, PROSODY_LAYERS, encoded, texts.sentences);
    return (PredictedProsody){op_linear(context, x, &parts->duration, (Then){0}),
                              op_linear(context, x, &parts->pitch, (Then){0})};
}

/* What the decoder is told of each frame. */
typedef struct {
    int32_t *owners;
    float *places, *contour;
} FramePlan;

/* The token is one of those from `first` to `last`, and its frames begin at `frame`. */
static void plan_token(Prosody prosody, int token, int first, int last, int frame, FramePlan plan)
{
    int length = prosody.durations[token];
    for (int i = 0; i < length; i++) {
        float from_middle = (float)i - (float)(length - 1) / 2;
        int other = from_middle < 0 ? MAX(token - 1, first) : MIN(token + 1, last);
        float share = 2 * fabsf(from_middle) / (float)(length + prosody.durations[other]);
        float pitch = (1 - share) * prosody.pitches[token] + share * prosody.pitches[other];
        plan.owners[frame + i] = token;
        plan.contour[frame + i] = pitch;
        float *place = plan.places + (size_t)(frame + i) * FRAME_PLACES;
        place[0] = 2 * from_middle / (float)length;
        place[1] = expf((float)-i / EDGE_FRAMES);
        place[2] = expf((float)(i + 1 - length) / EDGE_FRAMES);
        place[3] = logf((float)length) - 1;
        place[4] = pitch / 2;
    }
}

static Tensor harmonics_of(Context *context, const VoiceNetwork *network, const float *contour,
                           int count)
{
    float *combs = context_push(context, sizeof *combs * count * SPECTRUM_BANDS);
    for (int t = 0; combs && t < count; t++) {
        spectrum_harmonics(&network->bank, network->config->pitch_mean + contour[t] * PITCH_UNIT,
                           combs + (size_t)t * SPECTRUM_BANDS);
    }
    return op_input(context, combs, count, SPECTRUM_BANDS);
}

/* A source and a filter: the network says how strong the harmonics are in each band, and is spared
 * from learning where they lie. */
ParallelFrames parallel_write(Context *context, const VoiceNetwork *network, VoiceTexts texts,
                              Tensor encoded, Prosody prosody)
{
    const ParallelParts *parts = &network->parallel;
    Sequences sentences = texts.sentences;
    int count = 0;
    for (int i = 0; i < voice_token_count(texts); i++) count += prosody.durations[i];
    int *offsets = context_push(context, (sentences.count + 1) * sizeof *offsets);
    FramePlan plan = {context_push(context, count * sizeof *plan.owners),
                      context_push(context, sizeof(float) * count * FRAME_PLACES),
                      context_push(context, count * sizeof(float))};
    if (!offsets || !plan.owners || !plan.places || !plan.contour) return (ParallelFrames){0};
    offsets[0] = 0;
    for (int s = 0, frame = 0; s < sentences.count; s++) {
        int first = sentences.offsets[s], last = sentences.offsets[s + 1] - 1;
        for (int token = first; token <= last; frame += prosody.durations[token++])
            plan_token(prosody, token, first, last, frame, plan);
        offsets[s + 1] = frame;
    }

    Tensor x = op_linear(context, op_input(context, plan.places, count, FRAME_PLACES),
                         &parts->place, (Then){0});
    x = op_embed(context, &(Weight){.values = encoded}, plan.owners, count, x);
    x = voice_convolve(context, parts->blocks, network->config->shape.decoder_layers, x,
                       (Sequences){sentences.count, offsets});
    x = op_norm(context, x, &network->decoder_norm);
    ParallelFrames frames = {.contour = plan.contour};
    Tensor envelope = op_linear(context, x, &parts->envelope, (Then){0});
    frames.voicing = op_linear(context, x, &parts->voicing, (Then){0});
    Tensor strengths =
        op_linear(context, x, &parts->harmonics, (Then){.activation = ACTIVATION_SIGMOID});
    Tensor combs = harmonics_of(context, network,
                                prosody.true_contour ? prosody.true_contour : plan.contour, count);
    frames.bands = op_pointwise(context, strengths, combs, (Then){.residual = envelope});
    frames.owners = context_ok(context) ? plan.owners : NULL;
    return frames;
}

/* The running sum is rounded, so that the errors do not add up. */
static void round_durations(const float *logarithms, int count, int *durations)
{
    double end = 0;
    for (int i = 0, frames = 0; i < count; frames += durations[i++]) {
        end += fmin(exp((double)logarithms[i]), LONGEST_TOKEN);
        durations[i] = MAX((int)lround(end) - frames, 1);
    }
}

void parallel_speak(Context *context, const VoiceNetwork *network, VoiceTexts text, Buffer *frames)
{
    int count = voice_token_count(text);
    Tensor encoded = voice_encode(context, network, text);
    PredictedProsody predicted = parallel_predict(context, network, text, encoded);
    const float *logarithms = op_output(context, predicted.durations);
    const float *pitches = op_output(context, predicted.pitches);
    int *durations = context_push(context, count * sizeof *durations);
    if (!logarithms || !pitches || !durations) return;
    round_durations(logarithms, count, durations);
    ParallelFrames decoded =
        parallel_write(context, network, text, encoded, (Prosody){durations, pitches, NULL});
    const float *bands = op_output(context, decoded.bands);
    const float *voicing = op_output(context, decoded.voicing);
    for (int t = 0; decoded.owners && bands && voicing && t < decoded.bands.rows; t++) {
        SpeechFrame frame = {.pitch = decoded.contour[t], .voicing = 1 / (1 + expf(-voicing[t]))};
        memcpy(frame.bands, bands + (size_t)t * SPECTRUM_BANDS, sizeof frame.bands);
        frame = voice_restore(network->config, &frame);
        buffer_append(frames, &frame, sizeof frame);
    }
}
