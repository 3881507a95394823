#include "models/layers/cross_attention.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* One layer's turn. */
typedef struct {
    Context *context;
    const TransformerConfig *config;
    const Block *block;
    const DecoderInput *input;
    int index;
} CrossLayer;

static Tensor project(Context *context, Tensor x, const Linear *linear)
{
    return op_linear(context, x, linear, (Then){0});
}

static Tensor source_of(const CrossLayer *layer)
{
    return layer->input->layer_sources ? layer->input->layer_sources[layer->index]
                                       : layer->input->encoded;
}

static StopRules stop_rules(const CrossConfig *cross)
{
    switch (cross->kind) {
    case ATTENTION_HARD:
        return (StopRules){cross->stop_heads, 1, cross->stop_spread};
    case ATTENTION_CHUNK:
        return (StopRules){cross->stop_heads, cross->chunk_width, cross->stop_spread};
    case ATTENTION_LOOKBACK:
        return (StopRules){cross->stop_heads, INT_MAX, cross->stop_spread};
    case ATTENTION_ORDINARY:
    case ATTENTION_LOCATION:
        break;
    }
    return (StopRules){0};
}

/* ---- Teacher forcing ---- */

static AttentionMap expect_stops(const CrossLayer *layer, Tensor x, AttentionScope scope)
{
    Context *context = layer->context;
    const DecoderInput *input = layer->input;
    Tensor queries = project(context, x, &layer->block->stop_query);
    Tensor keys = project(context, source_of(layer), &layer->block->stop_key);
    scope.heads = layer->config->cross.stop_heads;
    StopCharges unwanted = {0};
    return op_expect_stops(context, op_score(context, queries, keys, &scope), input->stop_training,
                           input->stop_charges ? input->stop_charges : &unwanted);
}

static Tensor attend_forced(const CrossLayer *layer, Tensor x)
{
    Context *context = layer->context;
    const DecoderInput *input = layer->input;
    const Attention *projections = &layer->block->cross;
    const CrossConfig *cross = &layer->config->cross;
    AttentionScope scope = {input->sequences, input->encoded_sequences,
                            layer->config->decoder.heads, .charge = input->guide_charge,
                            .sampled = input->sampled};
    if (layer->index >= layer->config->decoder.layers - input->guided_layers)
        scope.guide = input->guide;
    if (scope.guide.chosen) scope.guide.chosen += layer->index * scope.heads;

    Tensor queries = {0}, keys = {0};
    if (cross->kind != ATTENTION_HARD) {
        queries = project(context, x, &projections->query);
        keys = project(context, source_of(layer), &projections->key);
    }
    Tensor values = project(context, source_of(layer), &projections->value);
    switch (cross->kind) {
    case ATTENTION_ORDINARY:
        return op_attention(context, queries, keys, values, &scope);
    case ATTENTION_LOCATION: {
        AttentionMap weights = op_locate(context, op_score(context, queries, keys, &scope),
                                         &layer->block->location_filters);
        op_guide_map(context, weights, scope.guide, scope.charge);
        return op_mix(context, weights, values, 0, 1);
    }
    case ATTENTION_HARD:
    case ATTENTION_CHUNK:
    case ATTENTION_LOOKBACK:
        break;
    }
    AttentionMap weights = expect_stops(layer, x, scope);
    op_guide_map(context, weights, scope.guide, scope.charge);
    if (cross->kind != ATTENTION_HARD) {
        weights = op_chunk(context, weights, op_score(context, queries, keys, &scope),
                           stop_rules(cross).width);
    }
    return op_mix(context, weights, values, input->head_drop, weights.heads / cross->stop_heads);
}

/* ---- Decoding ---- */

void transformer_store_cross_kv(Context *context, const Transformer *model, Tensor encoded,
                                const CrossKv *layers)
{
    transformer_store_cross_kv_of_views(context, model, encoded, NULL, layers);
}

void transformer_store_cross_kv_of_views(Context *context, const Transformer *model, Tensor encoded,
                                         const Tensor *views, const CrossKv *layers)
{
    const CrossConfig *cross = &model->config.cross;
    ArenaMark mark = context->arena.top;
    for (int i = cross->text_only_layers; i < model->config.decoder.layers; i++) {
        const Block *block = &model->decoder.blocks[i];
        if (views) encoded = views[i];
        Tensor values = project(context, encoded, &block->cross.value);
        /* Hard attention reads no keys. */
        Tensor keys =
            cross->kind == ATTENTION_HARD ? values : project(context, encoded, &block->cross.key);
        op_cross_kv_store(context, &layers[i], keys, values);
        if (cross_has_stops(cross))
            op_store_stop_keys(context, &layers[i], project(context, encoded, &block->stop_key));
        arena_pop_to(&context->arena, mark);
    }
}

/* `weights` are those of tracked attention, whose logarithms serve as its scores; or NULL. */
static void show_heads(const CrossLayer *layer, Tensor queries, float *weights)
{
    Context *context = layer->context;
    const DecoderInput *input = layer->input;
    const CrossKv *kv = &input->cross_kvs[0][layer->index];
    size_t cells = (size_t)input->sequences.offsets[1] * kv->length;
    ArenaMark mark = context->arena.top;
    for (int head = 0; head < kv->heads && context_ok(context); head++) {
        if (!input->probe->heads[layer->index * kv->heads + head]) continue;
        float *scores =
            weights ? weights + head * cells : op_cross_kv_scores(context, queries, kv, head);
        for (size_t i = 0; weights && i < cells; i++) scores[i] = logf(scores[i] + 1e-20f);
        if (scores) input->probe->observe(input->probe->user, scores);
        arena_pop_to(&context->arena, mark);
    }
}

static int count_windows(const DecoderInput *input)
{
    int count = 0;
    for (int s = 0; input->windows && s < input->sequences.count; s++)
        count += input->windows[s].ahead > 0;
    return count;
}

static Tensor attend_cached(const CrossLayer *layer, Tensor x)
{
    Context *context = layer->context;
    const DecoderInput *input = layer->input;
    const CrossConfig *cross = &layer->config->cross;
    TrackCall call = {.sequences = input->sequences,
                      .cross_kvs = input->cross_kvs,
                      .views = input->views,
                      .layer = layer->index,
                      .filters = layer->block->location_filters.values,
                      .stops = stop_rules(cross),
                      .windows = input->windows,
                      .reached = input->reached};
    if (cross->kind != ATTENTION_HARD)
        call.queries = project(context, x, &layer->block->cross.query);
    if (call.stops.heads) call.stop_queries = project(context, x, &layer->block->stop_query);
    int tracked = cross->kind == ATTENTION_ORDINARY ? count_windows(input) : input->sequences.count;
    call.out = tracked < input->sequences.count
                   ? op_cross_kv_attention(context, call.queries, input->sequences,
                                           input->cross_kvs, layer->index)
                   : context_tensor(context, x.rows, x.cols, false);
    if (tracked) {
        const CrossKv *first = &input->cross_kvs[0][layer->index];
        size_t size = sizeof(float) * first->heads * x.rows * first->length;
        if (input->probe) call.weights = context_push(context, size);
        if (call.weights) memset(call.weights, 0, size);
        op_track(context, &call);
    }
    if (input->probe) show_heads(layer, call.queries, call.weights);
    return call.out;
}

Tensor cross_attend(Context *context, const Transformer *model, const DecoderInput *input,
                    int index, Tensor x)
{
    CrossLayer layer = {context, &model->config, &model->decoder.blocks[index], input, index};
    return input->cross_kvs ? attend_cached(&layer, x) : attend_forced(&layer, x);
}
