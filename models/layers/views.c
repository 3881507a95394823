#include "models/layers/views.h"

#include "ops/heads.h"

/* The number of encoder blocks under a decoder layer's view. The last is attended to anyway. */
static int view_depth(const TransformerConfig *config, int layer)
{
    int choices = config->encoder.layers - 1, step = layer * choices / config->decoder.layers;
    switch (config->views) {
    case VIEWS_CONSISTENT:
        return choices - step;
    case VIEWS_PARALLEL:
        return 1 + step;
    case VIEWS_FINE:
        return 1;
    case VIEWS_NONE:
        break;
    }
    return -1;
}

Tensor *views_reserve(Context *context, const TransformerConfig *config, int rows)
{
    Tensor *earlier =
        config->views ? context_push(context, config->decoder.layers * sizeof *earlier) : NULL;
    for (int i = 0; earlier && !context->recording && i < config->decoder.layers; i++)
        earlier[i] = context_tensor(context, rows, config->width, false);
    return earlier;
}

/* Without a tape, the encoder frees each block's result after the next. */
void views_keep(Context *context, const TransformerConfig *config, int blocks, Tensor x,
                Tensor *earlier)
{
    for (int i = 0; earlier && context_ok(context) && i < config->decoder.layers; i++) {
        if (view_depth(config, i) != blocks) continue;
        if (context->recording) {
            earlier[i] = x;
        } else {
            context->device->table->copy(context->device, earlier[i].data, x.data, tensor_size(x));
        }
    }
}

static Tensor add(Context *context, Tensor x, Tensor y)
{
    return op_pointwise(context, x, (Tensor){0}, (Then){.residual = y});
}

static float middle_of(CtcSpan span)
{
    return (float)(span.begin + span.end - 1) / 2;
}

/* A straight line from each token's middle to the next, and to a token beyond either end. */
static void number_by_places(const CtcSpan *spans, int tokens, int positions, float *numbers)
{
    for (int t = 0, next = 0; t < positions; t++) {
        while (next < tokens && middle_of(spans[next]) <= (float)t) next++;
        float from = next ? middle_of(spans[next - 1]) : -1,
              to = next < tokens ? middle_of(spans[next]) : (float)positions;
        numbers[t] = (float)(next - 1) + ((float)t - from) / (to - from);
    }
}

static Tensor add_token_numbers(Context *context, const Transformer *model, Encoding encoding,
                                KnownPlaces places, TokenCount *count)
{
    Tensor states = encoding.states;
    float *totals = context_push(context, encoding.sequences.count * sizeof *totals);
    count->energies = op_linear(context, states, &model->counter, (Then){0});
    float *numbers = op_count(context, count->energies, encoding.sequences, totals);
    if (!numbers) return states;
    count->totals = totals;
    for (int row = 0; row < states.rows; row++) numbers[row] -= 0.5f;
    for (int s = 0; places.spans && model->config.head == HEAD_MASK_CTC && s < places.texts.count;
         s++) {
        const CtcSpan *spans = places.spans + places.texts.offsets[s];
        int tokens = sequence_length(places.texts, s);
        if (tokens && spans->end)
            number_by_places(spans, tokens, sequence_length(encoding.sequences, s),
                             numbers + encoding.sequences.offsets[s]);
    }
    return add(context, states, op_sinusoids_at(context, numbers, states.rows, states.cols));
}

const Tensor *views_make(Context *context, const Transformer *model, Encoding encoding,
                         KnownPlaces places, TokenCount *count)
{
    const TransformerConfig *config = &model->config;
    *count = (TokenCount){0};
    if (!config->views && !writes_at_once(config)) return NULL;
    Tensor *views = context_push(context, config->decoder.layers * sizeof *views);
    Tensor last = writes_at_once(config)
                      ? add_token_numbers(context, model, encoding, places, count)
                      : encoding.states;
    for (int i = config->cross.text_only_layers; context_ok(context) && i < config->decoder.layers;
         i++) {
        views[i] = last;
        if (config->views)
            views[i] = add(context, last,
                           op_norm(context, encoding.earlier[i], &model->decoder.blocks[i].view));
    }
    return context_ok(context) ? views : NULL;
}
