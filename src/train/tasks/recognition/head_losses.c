#include "train/tasks/recognition/head_losses.h"

#include "models/layers/heads.h"
#include "text/tokenizer/vocabulary.h"

double transducer_loss(Context *context, const Transformer *model, const Forcing *forcing,
                       float weight)
{
    const DecoderInput *input = &forcing->input;
    int32_t *histories =
        context_push(context, TRANSDUCER_HISTORY * sizeof *histories * forcing->rows);
    if (!histories) return 0;
    for (int row = 0, at = 0; row < forcing->rows; row++) {
        for (int back = TRANSDUCER_HISTORY - 1; back >= 0; back--)
            histories[at++] =
                input->positions[row] >= back ? forcing->inputs[row - back] : TOKEN_BOS;
    }
    Tensor audio = transducer_project_audio(context, model, input->encoded);
    Tensor text = transducer_predict(context, model, histories, forcing->rows);
    return op_transducer(context,
                         &(Transduction){audio, text, input->encoded_sequences, input->sequences,
                                         forcing->targets, TOKEN_PAD, &model->transducer.output},
                         weight);
}

static void follow_phrases(Context *context, const PhraseTree *tree, int vocabulary,
                           const Forcing *forcing, Copyable *items)
{
    for (int row = 0, node = 0; row < forcing->rows; row++) {
        if (!forcing->input.positions[row]) node = 0;
        int32_t *room = context_push(context, vocabulary * sizeof *room);
        if (!room) return;
        items[row] = copyable_in_phrases(tree, node, room);
        phrase_tree_step(tree, &node, forcing->targets[row]);
    }
}

double copying_loss(Context *context, const Transformer *model, const Examples *examples,
                    const Forcing *forcing, Tensor states, Tensor logits, float weight)
{
    const DecoderInput *input = &forcing->input;
    Tensor keys = pointer_keys(context, model, input->encoded),
           queries = pointer_queries(context, model, states),
           sentinels = pointer_sentinels(context, model, states);
    Copyable *items = context_push(context, forcing->rows * sizeof *items);
    if (!items) return 0;
    if (examples->phrases) {
        follow_phrases(context, examples->phrases, model->config.vocabulary, forcing, items);
        Pointing pointing = {logits, pointer_scores(context, queries, keys), sentinels, items,
                             forcing->targets};
        return op_pointer_loss(context, &pointing, weight);
    }
    double loss = 0;
    for (int s = 0; s < examples->count; s++) {
        int first = input->sequences.offsets[s], rows = sequence_length(input->sequences, s);
        int source = input->encoded_sequences.offsets[s],
            length = sequence_length(input->encoded_sequences, s);
        for (int row = first; row < first + rows; row++)
            items[row] = (Copyable){examples->sources + source, .count = length};
        Pointing pointing = {tensor_part(logits, first, rows),
                             pointer_scores(context, tensor_part(queries, first, rows),
                                            tensor_part(keys, source, length)),
                             tensor_part(sentinels, first, rows), items + first,
                             forcing->targets + first};
        loss += op_pointer_loss(context, &pointing, weight);
    }
    return loss;
}
