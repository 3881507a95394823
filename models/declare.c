/* The network's parameters. They carry the names that transformers gives to Whisper's. */
#include <stdlib.h>

#include "base/buffer.h"
#include "models/transformer.h"

typedef struct {
    char text[72];
} Name;

static Name join(const char *prefix, const char *part)
{
    Name name;
    snprintf(name.text, sizeof name.text, "%.44s.%.26s", prefix, part);
    return name;
}

static void add_linear(ParameterList *list, Linear *linear, Name name, int inputs, int outputs,
                       bool biased)
{
    parameters_add(list, &linear->weight, name.text, "weight", (Shape){2, {outputs, inputs}}, true);
    if (biased)
        parameters_add(list, &linear->bias, name.text, "bias", (Shape){1, {outputs}}, false);
}

static void add_norm(ParameterList *list, Norm *norm, Name name, int width)
{
    parameters_add(list, &norm->gain, name.text, "weight", (Shape){1, {width}}, false);
    parameters_add(list, &norm->bias, name.text, "bias", (Shape){1, {width}}, false);
}

static void add_convolution(ParameterList *list, Convolution *convolution, const char *name,
                            int inputs, int outputs, int stride)
{
    convolution->taps = 3;
    convolution->stride = stride;
    parameters_add(list, &convolution->linear.weight, name, "weight",
                   (Shape){3, {outputs, inputs, convolution->taps}}, true);
    parameters_add(list, &convolution->linear.bias, name, "bias", (Shape){1, {outputs}}, false);
}

/* A bias on the keys would move all of a query's scores alike, so there is none. */
static void add_attention(ParameterList *list, Attention *attention, Name name, Name norm,
                          int width)
{
    add_norm(list, &attention->norm, norm, width);
    add_linear(list, &attention->query, join(name.text, "q_proj"), width, width, true);
    add_linear(list, &attention->key, join(name.text, "k_proj"), width, width, false);
    add_linear(list, &attention->value, join(name.text, "v_proj"), width, width, true);
    add_linear(list, &attention->output, join(name.text, "out_proj"), width, width, true);
}

static void add_stack(ParameterList *list, Stack *stack, const char *name, StackConfig config,
                      int width, bool listens)
{
    parameters_add(list, &stack->positions, name, "embed_positions.weight",
                   (Shape){2, {config.positions, width}}, false);
    for (int i = 0; i < config.layers; i++) {
        Block *block = &stack->blocks[i];
        char layer[40];
        snprintf(layer, sizeof layer, "%s.layers.%d", name, i);
        add_attention(list, &block->self, join(layer, "self_attn"),
                      join(layer, "self_attn_layer_norm"), width);
        if (listens)
            add_attention(list, &block->cross, join(layer, "encoder_attn"),
                          join(layer, "encoder_attn_layer_norm"), width);
        add_norm(list, &block->feed_forward.norm, join(layer, "final_layer_norm"), width);
        add_linear(list, &block->feed_forward.expand, join(layer, "fc1"), width, config.hidden,
                   true);
        add_linear(list, &block->feed_forward.contract, join(layer, "fc2"), config.hidden, width,
                   true);
    }
    add_norm(list, &stack->norm, join(name, "layer_norm"), width);
}

bool transformer_init(Transformer *model, const TransformerConfig *config, Error *error)
{
    *model = (Transformer){.config = *config};
    model->encoder.blocks = allocate(config->encoder.layers, sizeof(Block), error);
    model->decoder.blocks = allocate(config->decoder.layers, sizeof(Block), error);
    if (!model->encoder.blocks || !model->decoder.blocks) return false;

    ParameterList *list = &model->parameters;
    int width = config->width;
    Shape embedding = {2, {config->vocabulary, width}};
    add_convolution(list, &model->stem[0], "model.encoder.conv1", config->mel_bins, width, 1);
    add_convolution(list, &model->stem[1], "model.encoder.conv2", width, width, STEM_STRIDE);
    add_stack(list, &model->encoder, "model.encoder", config->encoder, width, false);
    add_stack(list, &model->decoder, "model.decoder", config->decoder, width, true);
    parameters_add(list, &model->tokens, "model.decoder", "embed_tokens.weight", embedding, true);
    if (!config->tied_output)
        parameters_add(list, &model->output, "proj_out", "weight", embedding, true);
    return list->error.status == ASR_OK || FAIL_MEMORY(error);
}

void transformer_free(Transformer *model)
{
    free(model->encoder.blocks);
    free(model->decoder.blocks);
    parameters_free(&model->parameters);
    *model = (Transformer){0};
}
