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
        .rows = rows,
        .text_end = INT32_MAX};
    if (writes_at_once(config) && !fixed) mask_texts(context, &forcing, key);
    return context_ok(context) ? forcing : (Forcing){0};
}

Forcing forcing_from_rows(Context *context, const GivenRows *given)
{
    int rows = given->rows.count;
    int32_t *inputs = context_push(context, 3 * sizeof *inputs * rows);
    int *offsets = context_push(context, 2 * sizeof *offsets);
    SampledKeys *sampled = context_push(context, sizeof *sampled);
    if (!inputs || !offsets || !sampled) return (Forcing){0};
    int32_t *positions = inputs + rows;
    offsets[0] = 0;
    offsets[1] = rows;
    *sampled = given->sampled;
    Forcing forcing = {{.sequences = {1, offsets},
                        .tokens = inputs,
                        .positions = positions,
                        .sampled = sampled->stride ? sampled : NULL},
                       inputs,
                       given->rows.targets,
                       rows,
                       .scored = positions + rows,
                       .text_end = given->text_end};
    for (int row = 0; row < rows; row++) {
        inputs[row] = given->rows.inputs[row];
        positions[row] = row;
        if (forcing.targets[row] != UNSCORED) forcing.scored[forcing.scored_count++] = row;
    }
    return forcing;
}

/* Only text replaces text, so that timestamps stay in order. An input takes the prediction of the
 * row before it; its own row's would leak the target. */
void forcing_mix_in_predictions(Context *context, const Transformer *model, Forcing *forcing,
                                double chance, uint64_t key)
{
    ArenaMark mark = context->arena.top;
    context->recording = false;
    int count = forcing->scored ? forcing->scored_count : forcing->rows;
    Tensor logits =
        transformer_logits(context, model, transformer_decode(context, model, &forcing->input),
                           forcing->scored, count);
    /* The real targets may hold stand-ins, which have no logits. */
    int32_t *no_targets = context_push(context, count * sizeof *no_targets);
    if (no_targets) memset(no_targets, 0, count * sizeof *no_targets);
    const int32_t *predictions = op_cross_entropy(context, logits, no_targets, 0, 0).predictions;
    context->recording = true;
    for (int i = 0; predictions && i < count; i++) {
        int row = forcing->scored ? forcing->scored[i] : i, next = row + 1;
        if (next == forcing->rows || !forcing->input.positions[next]) continue;
        bool text = forcing->targets[row] < forcing->text_end && predictions[i] < forcing->text_end;
        /* Stored runs resume exactly only if each keeps its place in the key's sequence. */
        if (text && random_uniform(key, forcing->scored ? i : next) < chance)
            forcing->inputs[next] = predictions[i];
    }
    arena_pop_to(&context->arena, mark);
}
