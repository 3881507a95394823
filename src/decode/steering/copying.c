#include "decode/steering/copying.h"

#include <math.h>
#include <string.h>

#include "models/layers/heads.h"

void copy_source_start(CopySource *source, Context *context, const Transformer *model,
                       Tensor encoded)
{
    Tensor keys = pointer_keys(context, model, encoded);
    const float *values = op_output(context, keys);
    buffer_truncate(&source->keys, 0);
    if (values) buffer_append(&source->keys, values, tensor_size(keys));
    context_require_memory(context, !source->keys.failed);
}

static Copyable copyable_at(CopyPlace place, int32_t *room)
{
    if (!place.source) return (Copyable){0};
    if (place.source->phrases)
        return copyable_in_phrases(place.source->phrases, place.phrase_node, room);
    return (Copyable){place.source->source, .count = place.source->source_count};
}

/* As pointer_scores does, for the few keys that are of use. */
static float score(const float *query, const CopySource *source, int index, int width)
{
    const float *key = (const float *)source->keys.data + (size_t)index * width;
    float sum = 0;
    for (int i = 0; i < width; i++) sum += query[i] * key[i];
    return sum / sqrtf((float)width);
}

Tensor copy_mix(Context *context, const Transformer *model, Tensor states, const int32_t *rows,
                const CopyPlace *places, Tensor logits)
{
    const TransformerConfig *config = &model->config;
    int columns = logits.cols + transformer_stand_ins(config),
        most = MAX(logits.cols, config->encoder.positions);
    states = op_gather(context, states, rows, logits.rows);
    const float *queries = op_output(context, pointer_queries(context, model, states));
    const float *sentinels = op_output(context, pointer_sentinels(context, model, states));
    const float *own = op_output(context, logits);
    float *mixed = context_push(context, sizeof *mixed * logits.rows * columns);
    float *shares = context_push(context, (most + 1) * sizeof *shares);
    int32_t *room = context_push(context, logits.cols * sizeof *room);
    if (!queries || !sentinels || !own || !mixed || !shares || !room) return logits;
    for (size_t r = 0; r < (size_t)logits.rows; r++) {
        Copyable items = copyable_at(places[r], room);
        if (!items.count && columns == logits.cols) {
            memcpy(mixed + r * columns, own + r * columns, columns * sizeof *mixed);
            continue;
        }
        for (int i = 0; i < items.count; i++)
            shares[i] = score(queries + r * config->width, places[r].source, copyable_key(items, i),
                              config->width);
        shares[items.count] = sentinels[r * POINTER_DEPTHS + items.depth];
        pointer_share(shares, items);
        pointer_mix(own + r * logits.cols, logits.cols, shares, items, mixed + r * columns,
                    columns);
    }
    return op_input(context, mixed, logits.rows, columns);
}
