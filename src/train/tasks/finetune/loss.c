#include "train/tasks/finetune/loss.h"

#include "base/random.h"

/* In frames: how far a short context's margin varies, so that no one length is learned. */
enum { SHORTER_BY = 24, LONGER_BY = 64 };

/* objective_run draws from the same key, for dropout at the first and for sampling at the next. */
enum { SITE_DROPOUT = 0, SITE_MARGIN = 2 };

static GivenRows rows_of(const WindowExample *example, Padding padding)
{
    const Model *model = example->model;
    return (GivenRows){example->rows, model->tokens.text_end, model->alignment_heads,
                       padding.sampled};
}

static DecoderInput encode(Context *context, const Transformer *network,
                           const WindowExample *example, Padding padding)
{
    GivenRows given = rows_of(example, padding);
    DecoderInput input = forcing_from_rows(context, &given).input;
    int *offsets = context_push(context, 2 * sizeof *offsets);
    if (!offsets) return input;
    offsets[0] = 0;
    offsets[1] = padding.frames;
    input.encoded_sequences = (Sequences){1, offsets};
    Tensor mel = op_input(context, example->features, padding.frames, network->config.mel_bins);
    input.encoded =
        transformer_encode(context, network, mel, &input.encoded_sequences, input.sampled);
    return input;
}

static void distil(Context *context, const Transformer *network, const Transformer *target,
                   const WindowExample *example, Padding padding, Losses *losses)
{
    DecoderInput own = encode(context, network, example, padding);
    bool recording = context->recording;
    context->recording = false;
    DecoderInput padded = encode(context, target, example,
                                 padding_plan(&target->config, PADDING_SAMPLED, example->frames));
    if (!context_ok(context)) return;
    Tensor wanted = transformer_decode(context, target, &padded);
    context->recording = recording;
    double loss = op_squared_error(context, transformer_decode(context, network, &own), wanted);
    context_backward(context);
    losses_add(losses, &(Losses){loss, {[LOSS_DECODER] = loss}, .targets = example->rows.count});
}

bool window_loss(Context *context, const Transformer *network, const Method *method,
                 const WindowExample *example, uint64_t key, Losses *losses, Error *error)
{
    int frames = example->frames;
    if (method->padding == PADDING_NONE && context->recording)
        frames += (int)(random_mix(key, SITE_MARGIN) % (SHORTER_BY + LONGER_BY)) - SHORTER_BY;
    Padding padding = padding_plan(&network->config, method->padding, MAX(frames, 1));
    if (method->target) {
        context->dropout = (float)method->objective.dropout;
        context->random_key = random_mix(key, SITE_DROPOUT);
        distil(context, network, method->target, example, padding, losses);
        return trainer_end_pass(context, error);
    }
    Examples window = {1, network->config.mel_bins, example->features,
                       .frame_offsets = (int[]){0, padding.frames}};
    GivenRows given = rows_of(example, padding);
    return objective_run(context, network, &method->objective, &window, &given, key, losses, error);
}
