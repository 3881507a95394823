#include "train/tasks/recognition/forcing.h"

#include "base/random.h"
#include "text/tokenizer/vocabulary.h"

/* Masks from one to all of each text's tokens, and never its EOS. */
static void mask_texts(Context *context, Forcing *forcing, uint64_t key)
{
    Sequences texts = forcing->input.sequences;
    forcing->scored = context_push(context, forcing->rows * sizeof *forcing->scored);
    size_t *order = context_push(context, forcing->rows * sizeof *order);
    for (int s = 0; order && s < texts.count; s++) {
        int count = sequence_length(texts, s) - 1;
        int masks = count ? 1 + (int)(random_mix(key, 2 * (uint64_t)s) % (uint64_t)count) : 0;
        random_permutation(random_mix(key, 2 * (uint64_t)s + 1), order, count);
        for (int i = 0; i <= count; i++) {
            int row = texts.offsets[s] + i;
            bool masked = i < count && order[i] < (size_t)masks;
            forcing->inputs[row] = masked ? TOKEN_PAD : forcing->targets[row];
            if (masked) forcing->scored[forcing->scored_count++] = row;
        }
    }
}

Forcing forcing_make(Context *context, const TransformerConfig *config, const Examples *examples,
                     uint64_t key)
{
    bool fixed = config->head == HEAD_ONE_PASS;
    int rows = fixed ? examples->count * config->row_length
                     : examples->token_offsets[examples->count] + examples->count;
    int32_t *inputs = context_push(context, 3 * sizeof *inputs * rows);
    int *offsets = context_push(context, (examples->count + 1) * sizeof *offsets);
    if (!inputs || !offsets) return (Forcing){0};
    int32_t *targets = inputs + rows, *positions = targets + rows;
    offsets[0] = 0;
    for (int s = 0, row = 0; s < examples->count; offsets[++s] = row) {
        int first = examples->token_offsets[s], count = examples->token_offsets[s + 1] - first;
        for (int i = 0; i < (fixed ? config->row_length : count + 1); i++, row++) {
            inputs[row] = i && !fixed ? examples->tokens[first + i - 1] : TOKEN_BOS;
            targets[row] = i < count ? examples->tokens[first + i] : TOKEN_EOS;
            positions[row] = i;
        }
    }
    Forcing forcing = {
        {.sequences = {examples->count, offsets}, .tokens = inputs, .positions = positions},
        inputs,
        targets,
        .rows = rows};
    if (writes_at_once(config) && !fixed) mask_texts(context, &forcing, key);
    return context_ok(context) ? forcing : (Forcing){0};
}

/* An input takes the prediction of the row before it; its own
 * row's would leak the target. */
void forcing_mix_in_predictions(Context *context, const Transformer *model, Forcing *forcing,
                                double chance, uint64_t key)
{
    ArenaMark mark = context->arena.top;
    context->recording = false;
    Tensor logits = transformer_logits(
        context, model, transformer_decode(context, model, &forcing->input), NULL, 0);
    /* The real targets may hold stand-ins, which have no logits. */
    int32_t *no_targets = context_push(context, forcing->rows * sizeof *no_targets);
    if (no_targets) memset(no_targets, 0, forcing->rows * sizeof *no_targets);
    const int32_t *predictions = op_cross_entropy(context, logits, no_targets, 0, 0).predictions;
    context->recording = true;
    for (int row = 1; predictions && row < forcing->rows; row++) {
        if (forcing->input.positions[row] && random_uniform(key, row) < chance)
            forcing->inputs[row] = predictions[row - 1];
    }
    arena_pop_to(&context->arena, mark);
}
