#include "models/layers/conformer.h"

#include <math.h>
#include <string.h>

#include "models/layers/declare.h"

#define BATCH_NORM_EPSILON 1e-5f

/* ---- Parameters, under the names that transformers gives to Parakeet's ---- */

static void declare_feed_forward(Transformer *model, FeedForward *layer, const char *block,
                                 int number)
{
    ParameterList *list = &model->parameters;
    int width = model->config.width, hidden = model->config.encoder.hidden;
    bool biased = !model->config.conformer.unbiased_linears;
    char norm[24];
    snprintf(norm, sizeof norm, "norm_feed_forward%d", number % 10);
    ParameterName name = name_join(block, norm + strlen("norm_"));
    declare_norm(list, &layer->norm, name_join(block, norm), width);
    declare_linear(list, &layer->expand, name_join(name.text, "linear1"), width, hidden, biased);
    declare_linear(list, &layer->contract, name_join(name.text, "linear2"), hidden, width, biased);
}

/* A bias on the keys would move all of a query's scores alike, so a checkpoint's is not read. */
static void declare_attention(Transformer *model, ConformerBlock *block, const char *prefix)
{
    ParameterList *list = &model->parameters;
    int width = model->config.width, heads = model->config.encoder.heads;
    bool biased = !model->config.conformer.unbiased_linears;
    ParameterName name = name_join(prefix, "self_attn");
    declare_norm(list, &block->self.norm, name_join(prefix, "norm_self_att"), width);
    declare_linear(list, &block->self.query, name_join(name.text, "q_proj"), width, width, biased);
    declare_linear(list, &block->self.key, name_join(name.text, "k_proj"), width, width, false);
    declare_linear(list, &block->self.value, name_join(name.text, "v_proj"), width, width, biased);
    declare_linear(list, &block->distance_key, name_join(name.text, "relative_k_proj"), width,
                   width, false);
    declare_linear(list, &block->self.output, name_join(name.text, "o_proj"), width, width, biased);
    Shape by_head = {2, {heads, width / heads}};
    parameters_add(list, &block->content_bias, name.text, "bias_u", by_head, ROLE_HEAD_BIAS);
    parameters_add(list, &block->distance_bias, name.text, "bias_v", by_head, ROLE_HEAD_BIAS);
}

static void declare_convolution(Transformer *model, ConformerBlock *block, const char *prefix)
{
    ParameterList *list = &model->parameters;
    const TransformerConfig *config = &model->config;
    int width = config->width;
    bool biased = !config->conformer.unbiased_convolutions;
    ParameterName name = name_join(prefix, "conv"), norm = name_join(name.text, "norm");
    declare_norm(list, &block->convolution.norm, name_join(prefix, "norm_conv"), width);
    declare_layer(list, &block->convolution.gated, name_join(name.text, "pointwise_conv1"),
                  (Shape){3, {(int64_t)2 * width, width, 1}}, ROLE_MATRIX, biased);
    declare_layer(list, &block->convolution.filters, name_join(name.text, "depthwise_conv"),
                  (Shape){3, {width, 1, config->convolution_taps}}, ROLE_EXACT_MATRIX, biased);
    declare_norm(list, &block->convolution.inner_norm, norm, width);
    if (config->conformer.batch_norm) {
        parameters_add(list, &block->convolution.mean, norm.text, "running_mean",
                       (Shape){1, {width}}, ROLE_STATISTIC);
        parameters_add(list, &block->convolution.variance, norm.text, "running_var",
                       (Shape){1, {width}}, ROLE_STATISTIC);
    }
    declare_layer(list, &block->convolution.output, name_join(name.text, "pointwise_conv2"),
                  (Shape){3, {width, width, 1}}, ROLE_MATRIX, biased);
}

void conformer_declare(Transformer *model)
{
    for (int i = 0; i < model->config.encoder.layers; i++) {
        ConformerBlock *block = &model->conformer[i];
        char prefix[40];
        snprintf(prefix, sizeof prefix, "model.encoder.layers.%d", i);
        declare_feed_forward(model, &block->first, prefix, 1);
        declare_attention(model, block, prefix);
        declare_convolution(model, block, prefix);
        declare_feed_forward(model, &block->last, prefix, 2);
        declare_norm(&model->parameters, &block->norm, name_join(prefix, "norm_out"),
                     model->config.width);
    }
}

/* ---- The forward pass ---- */

static Tensor half_feed_forward(Context *context, Tensor x, const FeedForward *layer)
{
    Tensor hidden = op_linear(context, op_norm(context, x, &layer->norm), &layer->expand,
                              (Then){ACTIVATION_SILU, .dropout = true});
    return op_linear(context, hidden, &layer->contract,
                     (Then){.scale = 0.5f, .dropout = true, .residual = x});
}

static Tensor attend(Context *context, Tensor x, const ConformerBlock *block, ConformerPass pass,
                     StackConfig stack)
{
    const Attention *layer = &block->self;
    Tensor input = op_norm(context, x, &layer->norm);
    Tensor queries = op_linear(context, input, &layer->query, (Then){0});
    Tensor keys = op_linear(context, input, &layer->key, (Then){0});
    Tensor values = op_linear(context, input, &layer->value, (Then){0});
    AttentionScope scope = {pass.sequences, pass.sequences, .heads = stack.heads,
                            .context = stack.context};
    scope.relative.queries = op_add_row(context, queries, block->distance_bias.values);
    scope.relative.distances = op_linear(context, pass.distances, &block->distance_key, (Then){0});
    queries = op_add_row(context, queries, block->content_bias.values);
    return op_linear(context, op_attention(context, queries, keys, values, &scope), &layer->output,
                     (Then){.dropout = true, .residual = x});
}

/* Each channel times a factor, plus an offset: a filter of one tap. */
static Tensor rescale(Context *context, Tensor x, Tensor factors, Tensor offsets)
{
    int *ends = context_push(context, 2 * sizeof *ends);
    if (!ends) return x;
    ends[0] = 0;
    ends[1] = x.rows;
    return op_depthwise(context, x, (Sequences){1, ends},
                        &(Linear){.weight.values = factors, .bias.values = offsets});
}

/* With fixed statistics a batch norm is linear, and so can be applied to the filters before it. */
static void fold_batch_norm(Context *context, Linear *filters, const ConformerBlock *block)
{
    int width = filters->weight.values.cols;
    float *factors = op_output(context, block->convolution.variance.values);
    float *offsets = op_output(context, block->convolution.mean.values);
    for (int i = 0; factors && offsets && i < width; i++) {
        factors[i] = 1 / sqrtf(factors[i] + BATCH_NORM_EPSILON);
        offsets[i] *= -factors[i];
    }
    Tensor inverse_deviations = op_input(context, factors, 1, width);
    Tensor shifts = op_input(context, offsets, 1, width), zeros = op_zeros(context, 1, width);
    const Norm *norm = &block->convolution.inner_norm;
    Tensor taps = rescale(context, filters->weight.values, inverse_deviations, zeros);
    Tensor bias = rescale(context, filters->bias.values, inverse_deviations, shifts);
    filters->weight.values = rescale(context, taps, norm->gain.values, zeros);
    filters->bias.values = rescale(context, bias, norm->gain.values, norm->bias.values);
}

static Tensor convolve(Context *context, Tensor x, const ConformerBlock *block, Sequences sequences,
                       const ConformerConfig *config)
{
    Tensor both = op_linear(context, op_norm(context, x, &block->convolution.norm),
                            &block->convolution.gated, (Then){0});
    Tensor gates = op_pointwise(context, op_split(context, both, 2, 1), (Tensor){0},
                                (Then){.activation = ACTIVATION_SIGMOID});
    Tensor y = op_pointwise(context, op_split(context, both, 2, 0), gates, (Then){0});

    Linear filters = block->convolution.filters;
    filters.weight.values = op_transpose(context, filters.weight.values);
    if (config->unbiased_convolutions) filters.bias.values = op_zeros(context, 1, x.cols);
    if (config->batch_norm) fold_batch_norm(context, &filters, block);
    y = op_depthwise(context, y, sequences, &filters);
    if (!config->batch_norm) y = op_norm(context, y, &block->convolution.inner_norm);
    y = op_pointwise(context, y, (Tensor){0}, (Then){.activation = ACTIVATION_SILU});
    return op_linear(context, y, &block->convolution.output,
                     (Then){.dropout = true, .residual = x});
}

ConformerPass conformer_start(Context *context, const Transformer *model, Sequences sequences)
{
    int longest = 1;
    for (int s = 0; s < sequences.count; s++) longest = MAX(longest, sequence_length(sequences, s));
    ArenaMark mark = context->arena.top;
    Tensor distances = op_distance_sinusoids(context, longest, model->config.width);
    return (ConformerPass){sequences, context_keep_only(context, mark, distances)};
}

Tensor conformer_block(Context *context, const Transformer *model, ConformerPass pass, int index,
                       Tensor x)
{
    const ConformerBlock *block = &model->conformer[index];
    const TransformerConfig *config = &model->config;
    ArenaMark mark = context->arena.top;
    x = context_keep_only(context, mark, half_feed_forward(context, x, &block->first));
    x = context_keep_only(context, mark, attend(context, x, block, pass, config->encoder));
    x = context_keep_only(context, mark,
                          convolve(context, x, block, pass.sequences, &config->conformer));
    return op_norm(context, half_feed_forward(context, x, &block->last), &block->norm);
}
