#include "models/layers/separable_stem.h"

#include "models/layers/declare.h"

/* In positions. Parakeet's first layer writes a quarter of a megabyte for each. */
enum { TILE = 24 };

static ParameterName layer_name(int number)
{
    ParameterName name;
    snprintf(name.text, sizeof name.text, "model.encoder.subsampling.layers.%d", number);
    return name;
}

void separable_stem_declare(Transformer *model)
{
    ParameterList *list = &model->parameters;
    const TransformerConfig *config = &model->config;
    int channels = config->stem_channels, bins = howmany(config->mel_bins, 2);
    Shape filters = {4, {channels, 1, PLANAR_TAPS, PLANAR_TAPS}};
    model->stem[0] = (Convolution){.taps = PLANAR_TAPS, .stride = 2, .bins = config->mel_bins};
    declare_layer(list, &model->stem[0].linear, layer_name(0), filters, ROLE_EXACT_MATRIX, true);
    /* The activations have numbers too. */
    for (int i = 0; i < config->extra_halvings; i++, bins = howmany(bins, 2)) {
        SeparableLayer *layer = &model->separable[i];
        declare_layer(list, &layer->filters, layer_name(3 * i + 2), filters, ROLE_EXACT_MATRIX,
                      true);
        declare_layer(list, &layer->mix, layer_name(3 * i + 3),
                      (Shape){4, {channels, channels, 1, 1}}, ROLE_EXACT_MATRIX, true);
    }
    declare_layer(list, &model->stem_output, (ParameterName){"model.encoder.subsampling.linear"},
                  (Shape){2, {config->width, (int64_t)channels * bins}}, ROLE_EXACT_MATRIX, true);
}

/* Each row of the result is [bins][channels]. */
static Tensor convolve(Context *context, const Transformer *model, Tensor x, Sequences *sequences)
{
    x = op_convolve(context, x, sequences, &model->stem[0], ACTIVATION_RELU);
    for (int i = 0; i < model->config.extra_halvings; i++) {
        const SeparableLayer *layer = &model->separable[i];
        Linear filters = layer->filters;
        filters.weight.values = op_transpose(context, filters.weight.values);
        x = op_depthwise_2d(context, x, sequences, &filters);
        Tensor mixed = op_linear(context, tensor_reshape(x, model->config.stem_channels),
                                 &layer->mix, (Then){.activation = ACTIVATION_RELU});
        x = tensor_reshape(mixed, x.cols);
    }
    return x;
}

/* The projection reads a row as [channels][bins]. */
static Tensor put_channels_first(Context *context, Tensor x, int channels)
{
    int count = x.rows * x.cols, bins = x.cols / channels;
    int32_t *cells = context_push(context, count * sizeof *cells), *cell = cells;
    for (int row = 0; cells && row < x.rows; row++) {
        for (int channel = 0; channel < channels; channel++) {
            for (int bin = 0; bin < bins; bin++) *cell++ = row * x.cols + bin * channels + channel;
        }
    }
    return tensor_reshape(op_gather(context, tensor_reshape(x, 1), cells, count), x.cols);
}

/* A position reads less than a stride on either side of its first frame, so a tile needs one
 * position before it, whose own result is wrong, and none after it. */
static void convolve_in_tiles(Context *context, const Transformer *model, Tensor mel, Tensor out)
{
    int stride = transformer_stride(&model->config);
    for (int first = 0; first < out.rows && context_ok(context); first += TILE) {
        ArenaMark mark = context->arena.top;
        int count = MIN(TILE, out.rows - first), before = first > 0,
            begin = (first - before) * stride;
        int offsets[] = {0, MIN((first + count) * stride, mel.rows) - begin};
        Tensor x =
            convolve(context, model, tensor_part(mel, begin, offsets[1]), &(Sequences){1, offsets});
        x = put_channels_first(context, tensor_part(x, before, count), model->config.stem_channels);
        op_copy(context, tensor_part(out, first, count), x);
        arena_pop_to(&context->arena, mark);
    }
}

Tensor separable_stem_run(Context *context, const Transformer *model, Tensor mel,
                          Sequences *sequences)
{
    if (context->recording) {
        Tensor x = put_channels_first(context, convolve(context, model, mel, sequences),
                                      model->config.stem_channels);
        return op_linear(context, x, &model->stem_output, (Then){0});
    }
    Sequences frames = *sequences;
    int *offsets = strided_offsets(context, frames, transformer_stride(&model->config));
    if (!offsets) return (Tensor){.rows = mel.rows, .cols = model->config.width};
    sequences->offsets = offsets;
    ArenaMark mark = context->arena.top;
    Tensor x = context_tensor(context, offsets[frames.count], model->stem_output.weight.values.cols,
                              false);
    for (int s = 0; s < frames.count; s++) {
        convolve_in_tiles(context, model,
                          tensor_part(mel, frames.offsets[s], sequence_length(frames, s)),
                          tensor_part(x, offsets[s], sequence_length(*sequences, s)));
    }
    return context_keep_only(context, mark, op_linear(context, x, &model->stem_output, (Then){0}));
}
