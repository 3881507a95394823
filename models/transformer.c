/* The forward pass, for inference and for training alike. Blocks are pre-norm. */
#include "models/transformer.h"

static Tensor project(Context *context, Tensor x, const Linear *linear)
{
    return op_linear(context, x, linear, ACTIVATION_NONE, (Tensor){0});
}

/* Ends a sublayer that began at `mark`: x + linear(y), and nothing else is kept. */
static Tensor add_back(Context *context, ArenaMark mark, Tensor x, Tensor y, const Linear *linear)
{
    return context_keep_only(context, mark, op_linear(context, y, linear, ACTIVATION_NONE, x));
}

static Tensor feed_forward(Context *context, Tensor x, const FeedForward *layer)
{
    ArenaMark mark = context->arena.top;
    Tensor hidden = op_linear(context, op_norm(context, x, &layer->norm), &layer->expand,
                              ACTIVATION_GELU, (Tensor){0});
    return add_back(context, mark, x, hidden, &layer->contract);
}

typedef struct {
    Sequences sequences;
    int heads;
    bool causal;
    const CacheView *views; /* when decoding */
} SelfScope;

static Tensor attend_self(Context *context, Tensor x, const Attention *layer, SelfScope scope,
                          int index)
{
    ArenaMark mark = context->arena.top;
    Tensor normed = op_norm(context, x, &layer->norm);
    Tensor queries = project(context, normed, &layer->query);
    Tensor keys = project(context, normed, &layer->key);
    Tensor values = project(context, normed, &layer->value);
    Tensor mixed = scope.views ? op_cache_attention(context, queries, keys, values, scope.views,
                                                    scope.heads, index)
                               : op_attention(context, queries, scope.sequences, keys, values,
                                              scope.sequences, scope.heads, scope.causal);
    return add_back(context, mark, x, mixed, &layer->output);
}

Tensor transformer_encode(Context *context, const Transformer *model, Tensor mel,
                          Sequences *sequences)
{
    Tensor x = mel;
    for (int i = 0; i < 2; i++)
        x = op_convolve(context, x, sequences, &model->stem[i], ACTIVATION_GELU);
    int32_t *positions = context_push(context, x.rows * sizeof *positions);
    for (int s = 0; positions && s < sequences->count; s++) {
        for (int t = 0; t < sequence_length(*sequences, s); t++)
            positions[sequences->offsets[s] + t] = t;
    }
    ArenaMark mark = context->arena.top;
    x = op_embed(context, &model->encoder.positions, positions, x.rows, x);
    SelfScope scope = {*sequences, model->config.encoder.heads, false, NULL};
    for (int i = 0; i < model->config.encoder.layers; i++) {
        const Block *block = &model->encoder.blocks[i];
        x = attend_self(context, x, &block->self, scope, i);
        x = context_keep_only(context, mark, feed_forward(context, x, &block->feed_forward));
    }
    return op_norm(context, x, &model->encoder.norm);
}

void transformer_remember(Context *context, const Transformer *model, Tensor encoded,
                          const Memory *layers)
{
    ArenaMark mark = context->arena.top;
    for (int i = 0; i < model->config.decoder.layers; i++) {
        const Attention *layer = &model->decoder.blocks[i].cross;
        Tensor keys = project(context, encoded, &layer->key);
        op_memory_store(context, &layers[i], keys, project(context, encoded, &layer->value));
        arena_pop_to(&context->arena, mark);
    }
}

static void show_heads(Context *context, Tensor queries, const DecoderInput *input, int index)
{
    const Memory *memory = &input->memories[0][index];
    ArenaMark mark = context->arena.top;
    for (int head = 0; head < memory->heads; head++) {
        if (!input->probe->heads[index * memory->heads + head]) continue;
        float *scores = op_memory_scores(context, queries, memory, head);
        if (scores) input->probe->observe(input->probe->user, scores);
        arena_pop_to(&context->arena, mark);
    }
}

static Tensor attend_audio(Context *context, Tensor x, const Attention *layer,
                           const DecoderInput *input, int heads, int index)
{
    ArenaMark mark = context->arena.top;
    Tensor queries = project(context, op_norm(context, x, &layer->norm), &layer->query), mixed;
    if (input->views) {
        if (input->probe) show_heads(context, queries, input, index);
        mixed = op_memory_attention(context, queries, input->sequences, input->memories, index);
    } else {
        Tensor keys = project(context, input->encoded, &layer->key);
        Tensor values = project(context, input->encoded, &layer->value);
        mixed = op_attention(context, queries, input->sequences, keys, values,
                             input->encoded_sequences, heads, false);
    }
    return add_back(context, mark, x, mixed, &layer->output);
}

Tensor transformer_decode(Context *context, const Transformer *model, const DecoderInput *input)
{
    ArenaMark mark = context->arena.top;
    int rows = input->sequences.offsets[input->sequences.count];
    Tensor x = op_embed(context, &model->tokens, input->tokens, rows, (Tensor){0});
    x = op_embed(context, &model->decoder.positions, input->positions, rows, x);
    SelfScope scope = {input->sequences, model->config.decoder.heads, true, input->views};
    for (int i = 0; i < model->config.decoder.layers; i++) {
        const Block *block = &model->decoder.blocks[i];
        x = attend_self(context, x, &block->self, scope, i);
        x = attend_audio(context, x, &block->cross, input, scope.heads, i);
        x = context_keep_only(context, mark, feed_forward(context, x, &block->feed_forward));
    }
    return op_norm(context, x, &model->decoder.norm);
}

Tensor transformer_logits(Context *context, const Transformer *model, Tensor states,
                          const int32_t *rows, int count)
{
    if (rows) states = op_embed(context, &(Weight){.values = states}, rows, count, (Tensor){0});
    return project(context, states,
                   &(Linear){.weight = model->config.tied_output ? model->tokens : model->output});
}
