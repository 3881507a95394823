#include "train/tasks/recognition/guidance.h"

#include <math.h>

static int cross_layers(const Transformer *model)
{
    return model->config.decoder.layers - model->config.cross.text_only_layers;
}

void drop_doubtful_spans(Sequences texts, const float *losses, double most_per_token,
                         CtcSpan *spans)
{
    for (int s = 0; s < texts.count; s++) {
        if (losses[s] <= most_per_token * sequence_length(texts, s)) continue;
        for (int i = texts.offsets[s]; i < texts.offsets[s + 1]; i++) spans[i] = (CtcSpan){0};
    }
}

/* Says where each row should attend: along the diagonal of the speech, or, given CTC's spans, at
 * its token. EOS has no place, and goes free. */
static void place_guide(Context *context, const Transformer *model, const Objective *objective,
                        const Examples *examples, const CtcSpan *spans, Forcing *forcing)
{
    float *centres = context_push(context, 2 * sizeof *centres * forcing->rows);
    if (!centres) return;
    float *widths = centres + forcing->rows, stride = (float)transformer_stride(&model->config);
    DecoderInput *input = &forcing->input;
    for (int s = 0, row = 0; s < examples->count; s++) {
        int first = examples->token_offsets[s], count = examples->token_offsets[s + 1] - first;
        for (int i = 0; i < sequence_length(input->sequences, s); i++, row++) {
            if (spans || i >= count) {
                CtcSpan span = spans && i < count ? spans[first + i] : (CtcSpan){0};
                centres[row] = (float)(span.begin + span.end - 1) / 2;
                widths[row] = span.end ? (float)objective->ctc_width : INFINITY;
            } else {
                TokenPlace place = examples->places[first + i];
                centres[row] = place.centre / stride;
                widths[row] = place.scale / stride * (float)objective->diagonal_width;
            }
        }
    }
    const CrossConfig *cross = &model->config.cross;
    input->guided_layers = MIN(objective->guide_layers, cross_layers(model));
    int heads = MIN(objective->guide_heads,
                    cross_has_stops(cross) ? cross->stop_heads : model->config.decoder.heads);
    input->guide =
        (Guide){heads, centres, widths,
                (float)objective->guide_weight / (float)(heads * input->guided_layers), NULL};
}

/* Each row should stop where CTC first marks its token, and EOS should find no more to stop at. */
static const int *place_stops(Context *context, const Examples *examples, const CtcSpan *spans,
                              const Forcing *forcing)
{
    int *targets = context_push(context, forcing->rows * sizeof *targets);
    for (int s = 0, row = 0; targets && s < examples->count; s++) {
        const CtcSpan *own = spans + examples->token_offsets[s];
        int count = sequence_length(forcing->input.sequences, s) - 1;
        int frames = sequence_length(forcing->input.encoded_sequences, s);
        bool skipped = count && !own[0].end;
        for (int i = 0; i <= count; i++, row++) {
            targets[row] = i < count ? own[i].begin : frames;
            if (skipped) targets[row] = -1;
        }
    }
    return targets;
}

void guide_attention(Context *context, const Transformer *model, const Objective *objective,
                     const Examples *examples, const CtcSpan *spans, Forcing *forcing,
                     Charges *charges)
{
    DecoderInput *input = &forcing->input;
    const CrossConfig *cross = &model->config.cross;
    *charges = (Charges){.stop_heads = MAX(cross->stop_heads * cross_layers(model), 1)};
    input->guide_charge = &charges->guide;
    input->stop_charges = &charges->stops;
    input->head_drop = (float)objective->head_drop;
    input->stop_training =
        (StopTraining){.noise = (float)objective->stop_noise,
                       .quantity_weight = (float)(objective->quantity_weight / charges->stop_heads),
                       .target_weight = (float)(objective->guide_weight / charges->stop_heads)};
    if (spans && cross_has_stops(cross)) {
        input->stop_training.targets = place_stops(context, examples, spans, forcing);
    } else if (objective->guide != GUIDE_NONE) {
        place_guide(context, model, objective, examples, spans, forcing);
    }
    charges->guided_heads = MAX(input->guide.heads * input->guided_layers, 1);
}

void guide_given_rows(Context *context, const Transformer *model, const Objective *objective,
                      const GivenRows *given, Forcing *forcing, Charges *charges)
{
    StackConfig decoder = model->config.decoder;
    const DecoderRows *rows = &given->rows;
    int heads = 0;
    for (int i = 0; i < decoder.layers * decoder.heads; i++) heads += given->guided_heads[i];
    *charges = (Charges){.guided_heads = MAX(heads, 1), .stop_heads = 1};
    DecoderInput *input = &forcing->input;
    input->guide_charge = &charges->guide;
    float *widths = heads && objective->guide_weight > 0
                        ? context_push(context, sizeof *widths * rows->count)
                        : NULL;
    if (!widths) return;
    for (int row = 0; row < rows->count; row++)
        widths[row] = rows->lengths[row] > 0 ? rows->lengths[row] * (float)objective->diagonal_width
                                             : INFINITY;
    input->guide = (Guide){decoder.heads, rows->centres, widths,
                           (float)objective->guide_weight / (float)heads, given->guided_heads};
    input->guided_layers = decoder.layers;
}
