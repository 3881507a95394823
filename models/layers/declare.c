/* The network's parameters. They carry the names that transformers gives to Whisper's. */
#include "models/layers/declare.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "models/layers/conformer.h"
#include "models/layers/heads.h"
#include "models/layers/separable_stem.h"
#include "models/layers/tdt.h"

ParameterName name_join(const char *prefix, const char *part)
{
    ParameterName name;
    snprintf(name.text, sizeof name.text, "%.44s.%.26s", prefix, part);
    return name;
}

void declare_layer(ParameterList *list, Linear *linear, ParameterName name, Shape shape, Role role,
                   bool biased)
{
    parameters_add(list, &linear->weight, name.text, "weight", shape, role);
    if (list->error.status == ASR_OK && shape.rank == 2 && role == ROLE_MATRIX)
        list->items[list->count - 1].linear = linear;
    if (biased)
        parameters_add(list, &linear->bias, name.text, "bias", (Shape){1, {shape.sizes[0]}},
                       ROLE_BIAS);
}

void declare_linear(ParameterList *list, Linear *linear, ParameterName name, int inputs,
                    int outputs, bool biased)
{
    declare_layer(list, linear, name, (Shape){2, {outputs, inputs}}, ROLE_MATRIX, biased);
}

void declare_norm(ParameterList *list, Norm *norm, ParameterName name, int width)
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
        ParameterName name;
        snprintf(name.text, sizeof name.text, "model.encoder.conv%d", i + 1);
        Shape shape = planar ? (Shape){4, {outputs, TAPS, TAPS, inputs}}
                             : (Shape){3, {outputs, inputs, TAPS}};
        declare_layer(list, &layer->linear, name, shape, ROLE_MATRIX, true);
        inputs = outputs;
        bins = howmany(bins, 2);
    }
    if (planar)
        declare_linear(list, &model->stem_output, name_join("model.encoder", "conv_out"),
                       bins * outputs, config->width, true);
}

static void add_convolution_module(ParameterList *list, ConvolutionModule *module,
                                   const char *layer, int width, int taps)
{
    ParameterName name = name_join(layer, "conv"), filters = name_join(name.text, "depthwise");
    declare_norm(list, &module->norm, name_join(layer, "conv_layer_norm"), width);
    declare_linear(list, &module->value, name_join(name.text, "value_proj"), width, width, true);
    declare_linear(list, &module->gate, name_join(name.text, "gate_proj"), width, width, true);
    parameters_add(list, &module->filters.weight, filters.text, "weight", (Shape){2, {taps, width}},
                   ROLE_FILTERS);
    parameters_add(list, &module->filters.bias, filters.text, "bias", (Shape){1, {width}},
                   ROLE_BIAS);
    declare_norm(list, &module->inner_norm, name_join(name.text, "layer_norm"), width);
    declare_linear(list, &module->output, name_join(name.text, "out_proj"), width, width, true);
}

/* A bias on the keys would move all of a query's scores alike, so there is none. */
static void add_attention(ParameterList *list, Attention *attention, ParameterName name,
                          ParameterName norm, int width, bool scores)
{
    declare_norm(list, &attention->norm, norm, width);
    if (scores) {
        declare_linear(list, &attention->query, name_join(name.text, "q_proj"), width, width, true);
        declare_linear(list, &attention->key, name_join(name.text, "k_proj"), width, width, false);
    }
    declare_linear(list, &attention->value, name_join(name.text, "v_proj"), width, width, true);
    declare_linear(list, &attention->output, name_join(name.text, "out_proj"), width, width, true);
}

/* A stop's energy passes through no softmax, so its keys have a bias, which learns the offset. */
static void add_cross_attention(ParameterList *list, Block *block, const char *layer,
                                const TransformerConfig *config)
{
    const CrossConfig *cross = &config->cross;
    ParameterName name = name_join(layer, "encoder_attn");
    int width = config->width;
    add_attention(list, &block->cross, name, name_join(layer, "encoder_attn_layer_norm"), width,
                  cross->kind != ATTENTION_HARD);
    if (config->views) {
        ParameterName view = name_join(layer, "view_layer_norm");
        parameters_add(list, &block->view.gain, view.text, "weight", (Shape){1, {width}},
                       ROLE_BIAS);
        parameters_add(list, &block->view.bias, view.text, "bias", (Shape){1, {width}}, ROLE_BIAS);
    }
    if (cross->kind == ATTENTION_LOCATION) {
        parameters_add(list, &block->location_filters, name.text, "location_filters",
                       (Shape){2, {config->decoder.heads, cross->location_taps}}, ROLE_BIAS);
    }
    if (!cross_has_stops(cross)) return;
    declare_linear(list, &block->stop_query, name_join(name.text, "stop_q_proj"), width, width,
                   true);
    declare_linear(list, &block->stop_key, name_join(name.text, "stop_k_proj"), width, width, true);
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
        add_attention(list, &block->self, name_join(layer, "self_attn"),
                      name_join(layer, "self_attn_layer_norm"), width, true);
        if (is_decoder && i >= model->config.cross.text_only_layers)
            add_cross_attention(list, block, layer, &model->config);
        if (taps) add_convolution_module(list, &block->convolution, layer, width, taps);
        declare_norm(list, &block->feed_forward.norm, name_join(layer, "final_layer_norm"), width);
        declare_linear(list, &block->feed_forward.expand, name_join(layer, "fc1"), width,
                       config.hidden, true);
        declare_linear(list, &block->feed_forward.contract, name_join(layer, "fc2"), config.hidden,
                       width, true);
    }
    if (model->config.norm == NORM_PRE)
        declare_norm(list, &stack->norm, name_join(name, "layer_norm"), width);
}

static void add_transducer(ParameterList *list, Transducer *head, int width, int vocabulary)
{
    declare_linear(list, &head->history, (ParameterName){"transducer.history_proj"},
                   TRANSDUCER_HISTORY * width, width, true);
    declare_linear(list, &head->text, (ParameterName){"transducer.text_proj"}, width, width, false);
    declare_linear(list, &head->audio, (ParameterName){"transducer.audio_proj"}, width, width,
                   true);
    declare_linear(list, &head->output, (ParameterName){"transducer.out_proj"}, width, vocabulary,
                   true);
}

static void add_heads(ParameterList *list, Transformer *model)
{
    const TransformerConfig *config = &model->config;
    int width = config->width;
    if (config->head == HEAD_TDT) {
        tdt_declare(model);
    } else if (config->head == HEAD_NONE) {
        declare_layer(list, &model->ctc, (ParameterName){"ctc_head"},
                      (Shape){3, {config->vocabulary, width, 1}}, ROLE_MATRIX, true);
        return;
    } else if (config->head == HEAD_TRANSDUCER) {
        add_transducer(list, &model->transducer, width, config->vocabulary);
    } else if (!config->tied_output) {
        parameters_add(list, &model->output, "proj_out", "weight",
                       (Shape){2, {config->vocabulary, width}}, ROLE_MATRIX);
    }
    if (config->ctc)
        declare_linear(list, &model->ctc, (ParameterName){"ctc_proj"}, width, config->vocabulary,
                       true);
    if (writes_at_once(config))
        declare_linear(list, &model->counter, (ParameterName){"length_proj"}, width, 1, true);
    if (!config->copies) return;
    declare_linear(list, &model->pointer.query, (ParameterName){"pointer.q_proj"}, width, width,
                   true);
    declare_linear(list, &model->pointer.key, (ParameterName){"pointer.k_proj"}, width, width,
                   false);
    declare_linear(list, &model->pointer.sentinel, (ParameterName){"pointer.sentinel_proj"}, width,
                   POINTER_DEPTHS, true);
}

static bool check_kinds(const TransformerConfig *config, Error *error)
{
    const struct {
        const char *name;
        unsigned value, last;
    } kinds[] = {
        {"encoder positions", config->encoder.position_kind, POSITIONS_RELATIVE},
        {"decoder positions", config->decoder.position_kind, POSITIONS_ROTARY},
        {"stem", config->stem, STEM_SEPARABLE},
        {"norm", config->norm, NORM_POST},
        {"cross-attention", config->cross.kind, ATTENTION_LOOKBACK},
        {"source", config->source, SOURCE_TEXT},
        {"views", config->views, VIEWS_FINE},
        {"head", config->head, HEAD_NONE},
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
    model->conformer = allocate(config->encoder.layers, sizeof *model->conformer, error);
    if (!model->encoder.blocks || !model->decoder.blocks || !model->conformer) return false;

    ParameterList *list = &model->parameters;
    Shape embedding = {2, {config->vocabulary + transformer_stand_ins(config), config->width}};
    if (config->source == SOURCE_TEXT) {
        parameters_add(list, &model->source_tokens, "model.encoder", "embed_tokens.weight",
                       embedding, ROLE_TOKENS);
    } else if (config->stem == STEM_SEPARABLE) {
        separable_stem_declare(model);
    } else {
        add_stem(list, model);
    }
    if (is_conformer(config)) {
        conformer_declare(model);
    } else {
        add_stack(list, model, false);
    }
    if (config->head != HEAD_TDT && config->head != HEAD_NONE) {
        if (config->head != HEAD_TRANSDUCER) add_stack(list, model, true);
        parameters_add(list, &model->tokens, "model.decoder", "embed_tokens.weight", embedding,
                       ROLE_TOKENS);
    }
    add_heads(list, model);
    return list->error.status == ASR_OK || FAIL_MEMORY(error);
}

void transformer_free(Transformer *model)
{
    free(model->encoder.blocks);
    free(model->decoder.blocks);
    free(model->conformer);
    parameters_free(&model->parameters);
    *model = (Transformer){0};
}
