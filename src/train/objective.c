#include "train/objective.h"

#include <math.h>

#include "base/random.h"
#include "text/vocabulary.h"

/* The decoder's side of a batch: each text after BOS as input, and before EOS as target. */
typedef struct {
    DecoderInput input;
    int32_t *inputs, *targets;
    int rows;
} Teacher;

static Teacher teach(Context *context, const Examples *examples)
{
    int rows = examples->token_offsets[examples->count] + examples->count;
    int32_t *inputs = context_push(context, 3 * sizeof *inputs * rows);
    int *offsets = context_push(context, (examples->count + 1) * sizeof *offsets);
    if (!inputs || !offsets) return (Teacher){0};
    int32_t *targets = inputs + rows, *positions = targets + rows;
    offsets[0] = 0;
    for (int s = 0, row = 0; s < examples->count; offsets[++s] = row) {
        int first = examples->token_offsets[s], count = examples->token_offsets[s + 1] - first;
        for (int i = 0; i <= count; i++, row++) {
            inputs[row] = i ? examples->tokens[first + i - 1] : TOKEN_BOS;
            targets[row] = i < count ? examples->tokens[first + i] : TOKEN_EOS;
            positions[row] = i;
        }
    }
    return (Teacher){
        {.sequences = {examples->count, offsets}, .tokens = inputs, .positions = positions},
        inputs,
        targets,
        rows};
}

/* The first pass of scheduled sampling. An input takes the prediction of the row before it; its own
 * row's would leak the target. */
static void mix_in_predictions(Context *context, const Transformer *model, Teacher *teacher,
                               double chance, uint64_t key)
{
    ArenaMark mark = context->arena.top;
    context->recording = false;
    Tensor logits = transformer_logits(
        context, model, transformer_decode(context, model, &teacher->input), NULL, 0);
    const int32_t *predictions =
        op_cross_entropy(context, logits, teacher->targets, 0, 0).predictions;
    context->recording = true;
    for (int row = 1; predictions && row < teacher->rows; row++) {
        if (teacher->input.positions[row] && random_uniform(key, row) < chance)
            teacher->inputs[row] = predictions[row - 1];
    }
    arena_pop_to(&context->arena, mark);
}

static int listening_layers(const Transformer *model)
{
    return model->config.decoder.layers - model->config.cross.text_only_layers;
}

/* An untrained CTC crowds its tokens at the start, and a guide that followed it would teach the
 * encoder to keep them there. So a text's spans are emptied unless CTC explains it well. */
static void drop_doubtful_spans(Sequences texts, const float *losses, double most_per_token,
                                CtcSpan *spans)
{
    for (int s = 0; s < texts.count; s++) {
        if (losses[s] <= most_per_token * sequence_length(texts, s)) continue;
        for (int i = texts.offsets[s]; i < texts.offsets[s + 1]; i++) spans[i] = (CtcSpan){0};
    }
}

/* Says where each row should attend: along the diagonal of the speech, or, given CTC's spans, at
 * its token. CTC has no place for EOS, which then goes free. */
static void place_guide(Context *context, const Transformer *model, const Objective *objective,
                        const Examples *examples, const CtcSpan *spans, Teacher *teacher)
{
    float *centres = context_push(context, 2 * sizeof *centres * teacher->rows);
    if (!centres) return;
    float *widths = centres + teacher->rows, stride = (float)transformer_stride(&model->config);
    DecoderInput *input = &teacher->input;
    for (int s = 0, row = 0; s < examples->count; s++) {
        int count = sequence_length(input->sequences, s);
        FrameRange speech = examples->speech[s];
        float begin = (float)speech.begin / stride,
              length = (float)(speech.end - speech.begin) / stride;
        for (int i = 0; i < count; i++, row++) {
            if (spans) {
                CtcSpan span = i < count - 1 ? spans[examples->token_offsets[s] + i] : (CtcSpan){0};
                centres[row] = (float)(span.begin + span.end - 1) / 2;
                widths[row] = span.end ? (float)objective->ctc_width : INFINITY;
            } else {
                centres[row] = begin + length * (float)i / (float)count;
                widths[row] = length * (float)objective->diagonal_width;
            }
        }
    }
    const CrossConfig *cross = &model->config.cross;
    input->guided_layers = MIN(objective->guide_layers, listening_layers(model));
    int heads = MIN(objective->guide_heads,
                    cross_has_stops(cross) ? cross->stop_heads : model->config.decoder.heads);
    input->guide =
        (Guide){heads, centres, widths,
                (float)objective->guide_weight / (float)(heads * input->guided_layers), NULL};
}

/* Each row should stop where CTC first marks its token, and EOS should find no more to stop at. */
static const int *place_stops(Context *context, const Examples *examples, const CtcSpan *spans,
                              const Teacher *teacher)
{
    int *targets = context_push(context, teacher->rows * sizeof *targets);
    for (int s = 0, row = 0; targets && s < examples->count; s++) {
        const CtcSpan *own = spans + examples->token_offsets[s];
        int count = sequence_length(teacher->input.sequences, s) - 1;
        int frames = sequence_length(teacher->input.encoded_sequences, s);
        bool skipped = count && !own[0].end;
        for (int i = 0; i <= count; i++, row++) {
            targets[row] = i < count ? own[i].begin : frames;
            if (skipped) targets[row] = -1;
        }
    }
    return targets;
}

/* What the attention is charged, before weighting. */
typedef struct {
    double guide;
    StopCharges stops;
    int stop_heads; /* in all layers; at least 1 */
} Charges;

static void teach_attention(Context *context, const Transformer *model, const Objective *objective,
                            const Examples *examples, const CtcSpan *spans, Teacher *teacher,
                            Charges *charges)
{
    DecoderInput *input = &teacher->input;
    const CrossConfig *cross = &model->config.cross;
    *charges = (Charges){.stop_heads = MAX(cross->stop_heads * listening_layers(model), 1)};
    input->guide_charge = &charges->guide;
    input->stop_charges = &charges->stops;
    input->head_drop = (float)objective->head_drop;
    input->stop_teaching =
        (StopTeaching){.noise = (float)objective->stop_noise,
                       .quantity_weight = (float)(objective->quantity_weight / charges->stop_heads),
                       .target_weight = (float)(objective->guide_weight / charges->stop_heads)};
    if (spans && cross_has_stops(cross)) {
        input->stop_teaching.targets = place_stops(context, examples, spans, teacher);
    } else if (objective->guide != GUIDE_NONE) {
        place_guide(context, model, objective, examples, spans, teacher);
    }
}

static void run(Context *context, const Transformer *model, const Objective *objective,
                const Examples *examples, uint64_t key, Losses *losses)
{
    Teacher teacher = teach(context, examples);
    if (!teacher.rows) return;
    DecoderInput *input = &teacher.input;
    Sequences frames = {examples->count, examples->frame_offsets},
              texts = {examples->count, examples->token_offsets};
    Tensor mel = op_input(context, examples->mel, frames.offsets[frames.count], examples->bins);
    input->encoded = transformer_encode(context, model, mel, &frames, NULL);
    input->encoded_sequences = frames;

    CtcLoss ctc = {0};
    CtcSpan *spans = NULL;
    if (objective->ctc_weight > 0) {
        if (objective->guide == GUIDE_CTC)
            spans = context_push(context, teacher.rows * sizeof *spans);
        ctc = op_ctc(context, transformer_ctc_logits(context, model, input->encoded), frames,
                     examples->tokens, texts, TOKEN_PAD, (float)objective->ctc_weight, spans);
        if (spans && ctc.each) {
            drop_doubtful_spans(texts, ctc.each,
                                objective->ctc_doubt * log(model->config.vocabulary), spans);
        }
    }
    if (context->recording && objective->sampling > 0)
        mix_in_predictions(context, model, &teacher, objective->sampling, key);
    Charges charges;
    teach_attention(context, model, objective, examples, spans, &teacher, &charges);

    Tensor logits =
        transformer_logits(context, model, transformer_decode(context, model, input), NULL, 0);
    CrossEntropy attention =
        op_cross_entropy(context, logits, teacher.targets, (float)objective->label_smoothing,
                         (float)(1 - objective->ctc_weight));
    context_backward(context);
    if (!attention.predictions) return;

    double guide = charges.guide / MAX(input->guide.heads * input->guided_layers, 1) +
                   charges.stops.target / charges.stop_heads;
    losses->total += (1 - objective->ctc_weight) * attention.loss +
                     objective->ctc_weight * ctc.loss + objective->guide_weight * guide +
                     objective->quantity_weight * charges.stops.quantity / charges.stop_heads;
    losses->attention += attention.loss;
    losses->ctc += ctc.loss;
    losses->guide += guide;
    losses->tokens += teacher.rows;
    losses->ctc_skipped += ctc.skipped;
    for (int row = 0; row < teacher.rows; row++)
        losses->correct += attention.predictions[row] == teacher.targets[row];
}

void objective_run(Context *context, const Transformer *model, const Objective *objective,
                   const Examples *examples, uint64_t key, Losses *losses)
{
    context->dropout = (float)objective->dropout;
    context->random_key = random_mix(key, 0);
    run(context, model, objective, examples, random_mix(key, 1), losses);
    context_reset(context);
}
