#include "train/tasks/finetune/loss.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

/* In frames: how far a short context's margin varies, so that no one length is learned. */
enum { SHORTER_BY = 24, LONGER_BY = 64 };

enum { SITE_DROPOUT, SITE_SAMPLING, SITE_MARGIN };

/* The decoder's side of a window. */
typedef struct {
    DecoderInput input;
    int32_t *inputs;
    int32_t *rows, *targets; /* of those that are scored */
    int count;
} Forcing;

static Forcing force(Context *context, const WindowExample *example)
{
    int rows = example->rows;
    int32_t *inputs = context_push(context, 4 * sizeof *inputs * rows);
    int *offsets = context_push(context, 2 * sizeof *offsets);
    if (!inputs || !offsets) return (Forcing){0};
    int32_t *positions = inputs + rows;
    offsets[0] = 0;
    offsets[1] = rows;
    Forcing forcing = {{.sequences = {1, offsets}, .tokens = inputs, .positions = positions},
                       inputs,
                       positions + rows,
                       positions + 2 * rows,
                       0};
    for (int row = 0; row < rows; row++) {
        inputs[row] = example->inputs[row];
        positions[row] = row;
        if (example->targets[row] == UNSCORED) continue;
        forcing.rows[forcing.count] = row;
        forcing.targets[forcing.count++] = example->targets[row];
    }
    return forcing;
}

static void hear(Context *context, const Transformer *network, const WindowExample *example,
                 Padding padding, DecoderInput *input)
{
    int *offsets = context_push(context, 2 * sizeof *offsets);
    SampledKeys *sampled = context_push(context, sizeof *sampled);
    input->encoded.cols = network->config.width;
    if (!offsets || !sampled) return;
    offsets[0] = 0;
    offsets[1] = padding.frames;
    *sampled = padding.sampled;
    input->sampled = sampled->stride ? sampled : NULL;
    input->encoded_sequences = (Sequences){1, offsets};
    Tensor mel = op_input(context, example->features, padding.frames, network->config.mel_bins);
    input->encoded =
        transformer_encode(context, network, mel, &input->encoded_sequences, input->sampled);
}

/* The first pass of scheduled sampling. Only text replaces text, so the timestamps stay in order.
 */
static void mix_in_predictions(Context *context, const Transformer *network, int32_t text_end,
                               Forcing *forcing, double chance, uint64_t key)
{
    ArenaMark mark = context->arena.top;
    context->recording = false;
    Tensor states = transformer_decode(context, network, &forcing->input);
    Tensor logits = transformer_logits(context, network, states, forcing->rows, forcing->count);
    const int32_t *predictions =
        op_cross_entropy(context, logits, forcing->targets, 0, 0).predictions;
    context->recording = true;
    for (int i = 0; predictions && i < forcing->count; i++) {
        if (forcing->targets[i] < text_end && predictions[i] < text_end &&
            random_uniform(key, i) < chance)
            forcing->inputs[forcing->rows[i] + 1] = predictions[i];
    }
    arena_pop_to(&context->arena, mark);
}

/* Draws the alignment heads to each token's place along its utterance. Returns how many they are.
 */
static int place_guide(Context *context, const WindowExample *example, const Objective *objective,
                       DecoderInput *input)
{
    const Model *model = example->model;
    StackConfig decoder = model->network->config.decoder;
    int heads = 0;
    for (int i = 0; i < decoder.layers * decoder.heads; i++) heads += model->alignment_heads[i];
    float *widths = context_push(context, sizeof *widths * example->rows);
    if (!widths || !heads) return 1;
    for (int row = 0; row < example->rows; row++)
        widths[row] = example->lengths[row] > 0
                          ? example->lengths[row] * (float)objective->diagonal_width
                          : INFINITY;
    input->guide = (Guide){decoder.heads, example->centres, widths,
                           (float)objective->guide_weight / (float)heads, model->alignment_heads};
    input->guided_layers = decoder.layers;
    return heads;
}

static void predict(Context *context, const Transformer *network, const Method *method,
                    const WindowExample *example, Forcing *forcing, uint64_t key, Losses *losses)
{
    const Objective *objective = &method->objective;
    if (context->recording && objective->sampling > 0)
        mix_in_predictions(context, network, example->model->tokens.text_end, forcing,
                           objective->sampling, random_mix(key, SITE_SAMPLING));
    double charge = 0;
    DecoderInput input = forcing->input;
    input.guide_charge = &charge;
    int heads = objective->guide_weight > 0 ? place_guide(context, example, objective, &input) : 1;
    Tensor logits =
        transformer_logits(context, network, transformer_decode(context, network, &input),
                           forcing->rows, forcing->count);
    CrossEntropy entropy =
        op_cross_entropy(context, logits, forcing->targets, (float)objective->label_smoothing, 1);
    context_backward(context);
    if (!entropy.predictions) return;
    losses->total += entropy.loss + objective->guide_weight * charge / heads;
    losses->attention += entropy.loss;
    losses->guide += charge / heads;
    losses->tokens += forcing->count;
    for (int i = 0; i < forcing->count; i++)
        losses->correct += entropy.predictions[i] == forcing->targets[i];
}

static void imitate(Context *context, const Transformer *network, const Method *method,
                    const WindowExample *example, const Forcing *forcing, Losses *losses)
{
    const Transformer *target = method->target;
    DecoderInput input = forcing->input;
    bool recording = context->recording;
    context->recording = false;
    hear(context, target, example, padding_plan(&target->config, PADDING_SAMPLED, example->frames),
         &input);
    Tensor wanted = transformer_decode(context, target, &input);
    context->recording = recording;
    double loss =
        op_squared_error(context, transformer_decode(context, network, &forcing->input), wanted);
    context_backward(context);
    losses->total += loss;
    losses->attention += loss;
    losses->tokens += example->rows;
}

bool window_loss(Context *context, const Transformer *network, const Method *method,
                 const WindowExample *example, uint64_t key, Losses *losses, Error *error)
{
    context->dropout = (float)method->objective.dropout;
    context->random_key = random_mix(key, SITE_DROPOUT);
    int frames = example->frames;
    if (method->padding == PADDING_NONE && context->recording)
        frames += (int)(random_mix(key, SITE_MARGIN) % (SHORTER_BY + LONGER_BY)) - SHORTER_BY;
    Forcing forcing = force(context, example);
    if (forcing.count)
        hear(context, network, example,
             padding_plan(&network->config, method->padding, MAX(frames, 1)), &forcing.input);
    if (forcing.count && method->target) {
        imitate(context, network, method, example, &forcing, losses);
    } else if (forcing.count) {
        predict(context, network, method, example, &forcing, key, losses);
    }
    context_reset(context);
    if (context->error.status != ASR_OK) *error = context->error;
    return context->error.status == ASR_OK;
}
