#include "models/layers/heads.h"

#include <math.h>

Tensor transducer_project_audio(Context *context, const Transformer *model, Tensor encoded)
{
    return op_linear(context, encoded, &model->transducer.audio, (Then){0});
}

static Then to_unit_size(const Transformer *model)
{
    return (Then){.scale = sqrtf((float)model->config.width)};
}

Tensor transducer_predict(Context *context, const Transformer *model, const int32_t *histories,
                          int count)
{
    Tensor x =
        op_embed(context, &model->tokens, histories, count * TRANSDUCER_HISTORY, (Tensor){0});
    x = op_pointwise(context, x, (Tensor){0}, to_unit_size(model));
    x = op_linear(context, (Tensor){x.data, x.grad, count, x.cols * TRANSDUCER_HISTORY},
                  &model->transducer.history, (Then){ACTIVATION_GELU, .dropout = true});
    return op_linear(context, x, &model->transducer.text, (Then){0});
}

Tensor pointer_keys(Context *context, const Transformer *model, Tensor encoded)
{
    if (model->config.source == SOURCE_TEXT)
        return op_linear(context, encoded, &model->pointer.key, (Then){0});
    int vocabulary = model->config.vocabulary;
    int32_t *all = context_push(context, vocabulary * sizeof *all);
    for (int32_t token = 0; all && token < vocabulary; token++) all[token] = token;
    return op_linear(context, op_embed(context, &model->tokens, all, vocabulary, (Tensor){0}),
                     &model->pointer.key, to_unit_size(model));
}

Tensor pointer_queries(Context *context, const Transformer *model, Tensor states)
{
    return op_linear(context, states, &model->pointer.query, (Then){0});
}

Tensor pointer_sentinels(Context *context, const Transformer *model, Tensor states)
{
    return op_linear(context, states, &model->pointer.sentinel, (Then){0});
}

Tensor pointer_scores(Context *context, Tensor queries, Tensor keys)
{
    return op_linear(context, queries, &(Linear){.weight.values = keys},
                     (Then){.scale = 1 / sqrtf((float)keys.cols)});
}
