#include "decode/decoders/ctc_head.h"

#include <math.h>

#include "kernels/scalar/log_add.h"

static bool log_softmax(const float *logits, int count, float *out)
{
    float normaliser = log_total(logits, count);
    for (int i = 0; i < count; i++) out[i] = logits[i] - normaliser;
    return isfinite(normaliser);
}

static void *reuse(Context *context, Buffer *buffer, size_t size)
{
    buffer_truncate(buffer, 0);
    void *memory = buffer_extend(buffer, size);
    context_require_memory(context, memory);
    return memory;
}

bool ctc_head_run(CtcHead *head, Context *context, const Model *model, Tensor encoded, int width)
{
    ArenaMark mark = context->arena.top;
    Tensor logits = transformer_ctc_logits(context, model->network, encoded);
    const float *values = op_output(context, logits);
    float *logprobs = reuse(context, &head->logprobs, tensor_size(logits));
    void *scratch = reuse(context, &head->scratch, ctc_prefixes_size(logits.rows, width));
    bool ready = values && logprobs && scratch, finite = true;
    for (size_t t = 0; ready && t < (size_t)logits.rows; t++) {
        float *row = logprobs + t * logits.cols;
        finite &= log_softmax(values + t * logits.cols, logits.cols, row);
        float blank = row[model->tokens.blank];
        for (int i = 0; i < model->suppressed_count; i++) row[model->suppressed[i]] = -INFINITY;
        if (model->tokens.end != NO_TOKEN) row[model->tokens.end] = -INFINITY;
        row[model->tokens.blank] = blank;
    }
    head->output = (CtcOutput){logprobs, ready ? logits.rows : 0, logits.cols, model->tokens.blank};
    if (ready) ctc_prefixes_start(&head->prefixes, head->output, width, scratch);
    arena_pop_to(&context->arena, mark);
    return finite;
}

void ctc_head_free(CtcHead *head)
{
    buffer_free(&head->logprobs);
    buffer_free(&head->scratch);
}
