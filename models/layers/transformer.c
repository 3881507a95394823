/* The forward pass, for inference and for training alike. */
#include "models/layers/transformer.h"

#include <math.h>

#include "models/layers/conformer.h"
#include "models/layers/cross_attention.h"
#include "models/layers/padding.h"
#include "models/layers/separable_stem.h"
#include "models/layers/views.h"

/* What the blocks of one stack share. */
typedef struct {
    Context *context;
    bool pre_norm;
    AttentionScope scope;   /* of self-attention */
    Tensor rotation;        /* with rotary positions */
    const CacheView *views; /* when decoding */
    const Chunks *chunks;   /* if the encoder is limited to them */
} StackPass;

static Tensor project(Context *context, Tensor x, const Linear *linear)
{
    return op_linear(context, x, linear, (Then){0});
}

/* A sublayer is x + f(norm(x)), or norm(x + f(x)). It keeps nothing but its result. */
typedef struct {
    Tensor residual, input;
    const Norm *norm;
    ArenaMark mark;
} Sublayer;

static Sublayer enter(const StackPass *pass, Tensor x, const Norm *norm)
{
    ArenaMark mark = pass->context->arena.top;
    return (Sublayer){x, pass->pre_norm ? op_norm(pass->context, x, norm) : x, norm, mark};
}

static Tensor leave(const StackPass *pass, Sublayer sublayer, Tensor y, const Linear *output)
{
    y = op_linear(pass->context, y, output, (Then){.dropout = true, .residual = sublayer.residual});
    if (!pass->pre_norm) y = op_norm(pass->context, y, sublayer.norm);
    return context_keep_only(pass->context, sublayer.mark, y);
}

static Tensor feed_forward(const StackPass *pass, Tensor x, const FeedForward *layer)
{
    Sublayer sublayer = enter(pass, x, &layer->norm);
    x = op_linear(pass->context, sublayer.input, &layer->expand,
                  (Then){ACTIVATION_GELU, .dropout = true});
    return leave(pass, sublayer, x, &layer->contract);
}

static Tensor filter(const StackPass *pass, Tensor x, const Linear *filters, int index)
{
    Context *context = pass->context;
    Sequences sequences = pass->scope.queries;
    if (!pass->chunks) return op_depthwise(context, x, sequences, filters);
    x = chunks_prepend(context, pass->chunks, x, filters->weight.values.rows / 2, index,
                       TAIL_FILTERED, &sequences);
    return chunks_trim(context, pass->chunks, op_depthwise(context, x, sequences, filters),
                       sequences);
}

static Tensor convolve(const StackPass *pass, Tensor x, const ConvolutionModule *layer, int index)
{
    Context *context = pass->context;
    Sublayer sublayer = enter(pass, x, &layer->norm);
    Tensor gate =
        op_linear(context, sublayer.input, &layer->gate, (Then){.activation = ACTIVATION_SIGMOID});
    x = op_pointwise(context, project(context, sublayer.input, &layer->value), gate, (Then){0});
    x = op_norm(context, filter(pass, x, &layer->filters, index), &layer->inner_norm);
    x = op_pointwise(context, x, (Tensor){0}, (Then){.activation = ACTIVATION_GELU});
    return leave(pass, sublayer, x, &layer->output);
}

static Tensor attend_self(const StackPass *pass, Tensor x, const Attention *layer, int index)
{
    Context *context = pass->context;
    Sublayer sublayer = enter(pass, x, &layer->norm);
    Tensor queries = project(context, sublayer.input, &layer->query);
    Tensor keys = project(context, sublayer.input, &layer->key);
    Tensor values = project(context, sublayer.input, &layer->value);
    if (pass->rotation.data) {
        queries = op_rotate(context, queries, pass->rotation);
        keys = op_rotate(context, keys, pass->rotation);
    }
    AttentionScope scope = pass->scope;
    if (pass->chunks) {
        keys = chunks_prepend(context, pass->chunks, keys, scope.context, index, TAIL_KEYS,
                              &scope.keys);
        values = chunks_prepend(context, pass->chunks, values, scope.context, index, TAIL_VALUES,
                                &scope.keys);
        scope.queries = pass->chunks->pieces;
        scope.context = 0;
    }
    x = pass->views ? op_cache_attention(context, queries, keys, values, pass->views, &scope, index)
                    : op_attention(context, queries, keys, values, &scope);
    return leave(pass, sublayer, x, &layer->output);
}

static StackPass start_pass(Context *context, const TransformerConfig *config, StackConfig stack,
                            Sequences sequences, const int32_t *positions)
{
    StackPass pass = {
        context, .scope = {sequences, sequences, .heads = stack.heads, .context = stack.context}};
    switch (config->norm) {
    case NORM_PRE:
        pass.pre_norm = true;
        break;
    case NORM_POST:
        break;
    }
    if (stack.position_kind == POSITIONS_ROTARY) {
        pass.rotation = op_sinusoids(context, positions, sequences.offsets[sequences.count],
                                     config->width / stack.heads);
    }
    return pass;
}

static Tensor add_positions(Context *context, const TransformerConfig *config, Tensor x,
                            PositionKind kind, const Weight *learned, const int32_t *positions)
{
    Then then = {.scale = config->scaled_inputs ? sqrtf((float)config->width) : 0, .dropout = true};
    switch (kind) {
    case POSITIONS_LEARNED:
        then.residual = op_embed(context, learned, positions, x.rows, (Tensor){0});
        break;
    case POSITIONS_SINUSOIDAL:
        then.residual = op_sinusoids(context, positions, x.rows, x.cols);
        break;
    case POSITIONS_ROTARY:
    case POSITIONS_RELATIVE:
        break; /* which self-attention applies */
    }
    return op_pointwise(context, x, (Tensor){0}, then);
}

typedef struct {
    StackPass pass;
    ConformerPass conformer;
    const Transformer *model;
    int index;
} EncoderTurn;

static Tensor encode_block(Context *context, const void *call, Tensor x)
{
    const EncoderTurn *turn = call;
    if (is_conformer(&turn->model->config))
        return conformer_block(context, turn->model, turn->conformer, turn->index, x);
    const Block *block = &turn->model->encoder.blocks[turn->index];
    x = attend_self(&turn->pass, x, &block->self, turn->index);
    if (turn->model->config.convolution_taps)
        x = convolve(&turn->pass, x, &block->convolution, turn->index);
    return feed_forward(&turn->pass, x, &block->feed_forward);
}

/* Runs blocks `first` to `end` - 1. With `embeds`, x is the stem's rows. */
static Encoding encode_part(Context *context, const Transformer *model, Tensor x,
                            Sequences sequences, const SampledKeys *sampled, ChunkCache *cache,
                            bool embeds, int first, int end)
{
    const TransformerConfig *config = &model->config;
    int32_t *positions = NULL;
    x = padding_expand(context, config, x, sampled, &sequences, &positions);
    for (int row = 0; cache && positions && row < x.rows; row++) positions[row] += cache->position;
    StackPass pass = start_pass(context, config, config->encoder, sequences, positions);
    pass.scope.sampled = sampled;
    Chunks *chunks = config->chunk ? context_push(context, sizeof *chunks) : NULL;
    if (chunks) *chunks = chunks_cut(context, sequences, config->chunk, cache);
    pass.chunks = chunks;
    ConformerPass conformer =
        is_conformer(config) ? conformer_start(context, model, sequences) : (ConformerPass){0};
    Tensor *earlier = views_reserve(context, config, x.rows);
    ArenaMark mark = context->arena.top;
    if (embeds)
        x = add_positions(context, config, x, config->encoder.position_kind,
                          &model->encoder.positions, positions);
    for (int i = first; i < end; i++) {
        views_keep(context, config, i, x, earlier);
        EncoderTurn turn = {pass, conformer, model, i};
        x = op_recompute(context, encode_block, &turn, sizeof turn,
                         context_keep_only(context, mark, x));
        context_milestone(context, x, i + 1);
    }
    if (pass.pre_norm && !is_conformer(config)) x = op_norm(context, x, &model->encoder.norm);
    return (Encoding){x, sequences, earlier};
}

static Encoding encode(Context *context, const Transformer *model, Tensor x, Sequences sequences,
                       const SampledKeys *sampled, ChunkCache *cache)
{
    return encode_part(context, model, x, sequences, sampled, cache, true, 0,
                       model->config.encoder.layers);
}

static Tensor run_stem(Context *context, const Transformer *model, Tensor x, Sequences *sequences)
{
    for (int i = 0; i < model->stem_depth; i++)
        x = op_convolve(context, x, sequences, &model->stem[i], ACTIVATION_GELU);
    switch (model->config.stem) {
    case STEM_2D:
        x = project(context, x, &model->stem_output);
        break;
    case STEM_SEPARABLE:
        x = separable_stem_run(context, model, x, sequences);
        break;
    case STEM_1D:
        break;
    }
    return x;
}

Encoding transformer_encode_audio(Context *context, const Transformer *model, Tensor mel,
                                  Sequences sequences, const SampledKeys *sampled)
{
    Tensor x = run_stem(context, model, mel, &sequences);
    return encode(context, model, x, sequences, sampled, NULL);
}

Encoding transformer_encode_below(Context *context, const Transformer *model, Tensor mel,
                                  Sequences sequences, int block)
{
    Tensor x = run_stem(context, model, mel, &sequences);
    return encode_part(context, model, x, sequences, NULL, NULL, true, 0, block);
}

Encoding transformer_encode_from(Context *context, const Transformer *model, Encoding below,
                                 int block)
{
    return encode_part(context, model, below.states, below.sequences, NULL, NULL, false, block,
                       model->config.encoder.layers);
}

Tensor transformer_encode(Context *context, const Transformer *model, Tensor mel,
                          Sequences *sequences, const SampledKeys *sampled)
{
    Encoding encoding = transformer_encode_audio(context, model, mel, *sequences, sampled);
    *sequences = encoding.sequences;
    return encoding.states;
}

Encoding transformer_encode_text(Context *context, const Transformer *model, const int32_t *tokens,
                                 Sequences sequences)
{
    Tensor x = op_embed(context, &model->source_tokens, tokens, sequences.offsets[sequences.count],
                        (Tensor){0});
    return encode(context, model, x, sequences, NULL, NULL);
}

Tensor transformer_encode_chunk(Context *context, const Transformer *model, Tensor mel, int before,
                                int count, ChunkCache *cache)
{
    Tensor x = run_stem(context, model, mel, &(Sequences){1, (int[]){0, mel.rows}});
    x = encode(context, model, tensor_part(x, before, count), (Sequences){1, (int[]){0, count}},
               NULL, cache)
            .states;
    cache->position += count;
    return x;
}

Tensor transformer_ctc_logits(Context *context, const Transformer *model, Tensor encoded)
{
    return project(context, encoded, &model->ctc);
}

static Tensor attend_audio(const StackPass *pass, Tensor x, const Transformer *model,
                           const DecoderInput *input, int index)
{
    const Attention *layer = &model->decoder.blocks[index].cross;
    Sublayer sublayer = enter(pass, x, &layer->norm);
    x = cross_attend(pass->context, model, input, index, sublayer.input);
    return leave(pass, sublayer, x, &layer->output);
}

Tensor transformer_decode(Context *context, const Transformer *model, const DecoderInput *input)
{
    const TransformerConfig *config = &model->config;
    StackPass pass =
        start_pass(context, config, config->decoder, input->sequences, input->positions);
    pass.scope.causal = !writes_at_once(config);
    pass.views = input->views;
    ArenaMark mark = context->arena.top;
    Tensor x = op_embed(context, &model->tokens, input->tokens,
                        input->sequences.offsets[input->sequences.count], (Tensor){0});
    x = add_positions(context, config, x, config->decoder.position_kind, &model->decoder.positions,
                      input->positions);
    for (int i = 0; i < config->decoder.layers; i++) {
        const Block *block = &model->decoder.blocks[i];
        x = attend_self(&pass, context_keep_only(context, mark, x), &block->self, i);
        if (i >= config->cross.text_only_layers) x = attend_audio(&pass, x, model, input, i);
        x = feed_forward(&pass, x, &block->feed_forward);
    }
    return pass.pre_norm ? op_norm(context, x, &model->decoder.norm) : x;
}

Tensor transformer_logits(Context *context, const Transformer *model, Tensor states,
                          const int32_t *rows, int count)
{
    if (rows) states = op_gather(context, states, rows, count);
    return project(context, states,
                   &(Linear){.weight = model->config.tied_output ? model->tokens : model->output});
}
