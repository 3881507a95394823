/* The network's parameters. They carry the names that transformers gives to Whisper's. */
#include <stdlib.h>

#include "base/buffer.h"
#include "models/layers/heads.h"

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
    parameters_add(list, &linear->weight, name.text, "weight", (Shape){2, {outputs, inputs}},
                   ROLE_MATRIX);
    if (list->error.status == ASR_OK) list->items[list->count - 1].linear = linear;
    if (biased)
        parameters_add(list, &linear->bias, name.text, "bias", (Shape){1, {outputs}}, ROLE_BIAS);
}

static void add_norm(ParameterList *list, Norm *norm, Name name, int width)
{
    parameters_add(list, &norm->gain, name.text, "weight", (Shape){1, {width}}, ROLE_GAIN);
    parameters_add(list, &norm->bias, name.text, "bias", (Shape){1, {width}}, ROLE_BIAS);
}

/* A 1-D stem starts with a layer that keeps the frame rate; a 2-D one ends with a projection. */
static void add_stem(ParameterList *list, Transformer *model)
{
    enum { TAPS = 3 };
    const TransformerConfig *config = &model->config;
    bool planar = config->stem == STEM_2D;
    int bins = planar ? config->mel_bins : 0, inputs = planar ? 1 : config->mel_bins;
    int outputs = planar ? config->stem_channels : config->width;
    model->stem_depth = config->extra_halvings + (planar ? 1 : 2);
    for (int i = 0; i < model->stem_depth; i++) {
        Convolution *layer = &model->stem[i];
        *layer = (Convolution){.taps = TAPS, .stride = planar || i ? 2 : 1, .bins = bins};
        char name[40];
        snprintf(name, sizeof name, "model.encoder.conv%d", i + 1);
        Shape shape = planar ? (Shape){4, {outputs, TAPS, TAPS, inputs}}
                             : (Shape){3, {outputs, inputs, TAPS}};
        parameters_add(list, &layer->linear.weight, name, "weight", shape, ROLE_MATRIX);
        parameters_add(list, &layer->linear.bias, name, "bias", (Shape){1, {outputs}}, ROLE_BIAS);
        inputs = outputs;
        bins = howmany(bins, 2);
    }
    if (planar)
        add_linear(list, &model->stem_output, join("model.encoder", "conv_out"), bins * outputs,
                   config->width, true);
}

static void add_convolution_module(ParameterList *list, ConvolutionModule *module,
                                   const char *layer, int width, int taps)
{
    Name name = join(layer, "conv"), filters = join(name.text, "depthwise");
    add_norm(list, &module->norm, join(layer, "conv_layer_norm"), width);
    add_linear(list, &module->value, join(name.text, "value_proj"), width, width, true);
    add_linear(list, &module->gate, join(name.text, "gate_proj"), width, width, true);
    parameters_add(list, &module->filters.weight, filters.text, "weight", (Shape){2, {taps, width}},
                   ROLE_FILTERS);
    parameters_add(list, &module->filters.bias, filters.text, "bias", (Shape){1, {width}},
                   ROLE_BIAS);
    add_norm(list, &module->inner_norm, join(name.text, "layer_norm"), width);
    add_linear(list, &module->output, join(name.text, "out_proj"), width, width, true);
}

/* A bias on the keys would move all of a query's scores alike, so there is none. */
static void add_attention(ParameterList *list, Attention *attention, Name name, Name norm,
                          int width, bool scores)
{
    add_norm(list, &attention->norm, norm, width);
    if (scores) {
        add_linear(list, &attention->query, join(name.text, "q_proj"), width, width, true);
        add_linear(list, &attention->key, join(name.text, "k_proj"), width, width, false);
    }
    add_linear(list, &attention->value, join(name.text, "v_proj"), width, width, true);
    add_linear(list, &attention->output, join(name.text, "out_proj"), width, width, true);
}

/* A stop's energy passes through no softmax, so its keys have a bias, which learns the offset. */
static void add_cross_attention(ParameterList *list, Block *block, const char *layer,
                                const TransformerConfig *config)
{
    const CrossConfig *cross = &config->cross;
    Name name = join(layer, "encoder_attn");
    int width = config->width;
    add_attention(list, &block->cross, name, join(layer, "encoder_attn_layer_norm"), width,
                  cross->kind != ATTENTION_HARD);
    if (config->views) {
        Name view = join(layer, "view_layer_norm");
        parameters_add(list, &block->view.gain, view.text, "weight", (Shape){1, {width}},
                       ROLE_BIAS);
        parameters_add(list, &block->view.bias, view.text, "bias", (Shape){1, {width}}, ROLE_BIAS);
    }
    if (cross->kind == ATTENTION_LOCATION) {
        parameters_add(list, &block->location_filters, name.text, "location_filters",
                       (Shape){2, {config->decoder.heads, cross->location_taps}}, ROLE_BIAS);
    }
    if (!cross_has_stops(cross)) return;
    add_linear(list, &block->stop_query, join(name.text, "stop_q_proj"), width, width, true);
    add_linear(list, &block->stop_key, join(name.text, "stop_k_proj"), width, width, true);
}

static void add_stack(ParameterList *list, Transformer *model, bool is_decoder)
{
    Stack *stack = is_decoder ? &model->decoder : &model->encoder;
    StackConfig config = is_decoder ? model->config.decoder : model->config.encoder;
    const char *name = is_decoder ? "model.decoder" : "model.encoder";
    int width = model->config.width, taps = is_decoder ? 0 : model->config.convolution_taps;
    if (config.position_kind == POSITIONS_LEARNED) {
        parameters_add(list, &stack->positions, name, "embed_positions.weight",
                       (Shape){2, {config.positions, width}}, ROLE_POSITIONS);
    }
    for (int i = 0; i < config.layers; i++) {
        Block *block = &stack->blocks[i];
        char layer[40];
        snprintf(layer, sizeof layer, "%s.layers.%d", name, i);
        add_attention(list, &block->self, join(layer, "self_attn"),
                      join(layer, "self_attn_layer_norm"), width, true);
        if (is_decoder && i >= model->config.cross.text_only_layers)
            add_cross_attention(list, block, layer, &model->config);
        if (taps) add_convolution_module(list, &block->convolution, layer, width, taps);
        add_norm(list, &block->feed_forward.norm, join(layer, "final_layer_norm"), width);
        add_linear(list, &block->feed_forward.expand, join(layer, "fc1"), width, config.hidden,
                   true);
        add_linear(list, &block->feed_forward.contract, join(layer, "fc2"), config.hidden, width,
                   true);
    }
    if (model->config.norm == NORM_PRE)
        add_norm(list, &stack->norm, join(name, "layer_norm"), width);
}

static void add_transducer(ParameterList *list, Transducer *head, int width, int vocabulary)
{
    add_linear(list, &head->history, (Name){"transducer.history_proj"}, TRANSDUCER_HISTORY * width,
               width, true);
    add_linear(list, &head->text, (Name){"transducer.text_proj"}, width, width, false);
    add_linear(list, &head->audio, (Name){"transducer.audio_proj"}, width, width, true);
    add_linear(list, &head->output, (Name){"transducer.out_proj"}, width, vocabulary, true);
}

static void add_heads(ParameterList *list, Transformer *model)
{
    const TransformerConfig *config = &model->config;
    int width = config->width;
    if (config->head == HEAD_TRANSDUCER) {
        add_transducer(list, &model->transducer, width, config->vocabulary);
    } else if (!config->tied_output) {
        parameters_add(list, &model->output, "proj_out", "weight",
                       (Shape){2, {config->vocabulary, width}}, ROLE_MATRIX);
    }
    if (config->ctc)
        add_linear(list, &model->ctc, (Name){"ctc_proj"}, width, config->vocabulary, true);
    if (writes_at_once(config))
        add_linear(list, &model->counter, (Name){"length_proj"}, width, 1, true);
    if (!config->copies) return;
    add_linear(list, &model->pointer.query, (Name){"pointer.q_proj"}, width, width, true);
    add_linear(list, &model->pointer.key, (Name){"pointer.k_proj"}, width, width, false);
    add_linear(list, &model->pointer.sentinel, (Name){"pointer.sentinel_proj"}, width,
               POINTER_DEPTHS, true);
}

static bool check_kinds(const TransformerConfig *config, Error *error)
{
    const struct {
        const char *name;
        unsigned value, last;
    } kinds[] = {
        {"encoder positions", config->encoder.position_kind, POSITIONS_ROTARY},
        {"decoder positions", config->decoder.position_kind, POSITIONS_ROTARY},
        {"stem", config->stem, STEM_2D},
        {"norm", config->norm, NORM_POST},
        {"cross-attention", config->cross.kind, ATTENTION_LOOKBACK},
        {"source", config->source, SOURCE_TEXT},
        {"views", config->views, VIEWS_FINE},
        {"head", config->head, HEAD_COUNT - 1},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].value > kinds[i].last)
            return FAIL(error, ASR_ERROR_FORMAT, "kind %d of %s is unknown", (int)kinds[i].value,
                        kinds[i].name);
    }
    return true;
}

bool transformer_init(Transformer *model, const TransformerConfig *config, Error *error)
{
    *model = (Transformer){.config = *config};
    if (!check_kinds(config, error)) return false;
    model->encoder.blocks = allocate(config->encoder.layers, sizeof(Block), error);
    model->decoder.blocks = allocate(config->decoder.layers, sizeof(Block), error);
    if (!model->encoder.blocks || !model->decoder.blocks) return false;

    ParameterList *list = &model->parameters;
    Shape embedding = {2, {config->vocabulary + transformer_stand_ins(config), config->width}};
    if (config->source == SOURCE_TEXT) {
        parameters_add(list, &model->source_tokens, "model.encoder", "embed_tokens.weight",
                       embedding, ROLE_TOKENS);
    } else {
        add_stem(list, model);
    }
    add_stack(list, model, false);
    if (config->head != HEAD_TRANSDUCER) add_stack(list, model, true);
    parameters_add(list, &model->tokens, "model.decoder", "embed_tokens.weight", embedding,
                   ROLE_TOKENS);
    add_heads(list, model);
    return list->error.status == ASR_OK || FAIL_MEMORY(error);
}

void transformer_free(Transformer *model)
{
    free(model->encoder.blocks);
    free(model->decoder.blocks);
    parameters_free(&model->parameters);
    *model = (Transformer){0};
}
