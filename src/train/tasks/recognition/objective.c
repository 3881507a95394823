#include "train/tasks/recognition/objective.h"

#include <math.h>

#include "base/random.h"
#include "models/layers/views.h"
#include "ops/heads.h"
#include "text/tokenizer/vocabulary.h"
#include "train/tasks/recognition/guidance.h"
#include "train/tasks/recognition/head_losses.h"

/* A model that copies must also write well with nothing to copy. */
#define POINTER_SHARE 0.5

const Measures recognition_measures = {
    .figure = {"wer", "WER", "%", "Word error rate, %", true, percentage_standard_error},
    .parts = {[LOSS_DECODER] = {"attention", "decoder"},
              [LOSS_CTC] = {"ctc", "CTC"},
              [LOSS_GUIDE] = {"guide", "guide"}},
    .accuracy_title = "Next tokens right, %",
    .speed_unit = "x real time",
    .skipped_warning = "utterances have more tokens than encoder positions, so CTC learns nothing "
                       "from them; if that is many, lower subsampling or set a BPE vocabulary",
};

Objective objective_at(Objective objective, double progress)
{
    /* An untrained decoder's guesses are only noise. */
    objective.sampling *= progress;
    /* The diagonal is only a guess. It helps a head that has no alignment yet, and misleads one
     * that has; pulled hard, the encoder learns where a sound is rather than what it is. */
    if (objective.guide == GUIDE_DIAGONAL) objective.guide_weight *= objective.diagonal_weight;
    if (objective.guide == GUIDE_DIAGONAL && objective.diagonal_fade > 0)
        objective.guide_weight *= fmax(1 - progress / objective.diagonal_fade, 0);
    return objective;
}

/* A batch on its way through the network. */
typedef struct {
    Context *context;
    const Transformer *model;
    const Objective *objective;
    const Examples *examples;
    const GivenRows *given; /* or NULL */
    Forcing forcing;
    CtcSpan *spans; /* if anything follows CTC's alignment */
    Losses losses;
} LossPass;

static Sequences texts_of(const Examples *examples)
{
    return (Sequences){examples->count, examples->token_offsets};
}

static Encoding encode(Context *context, const Transformer *model, const Examples *examples,
                       const SampledKeys *sampled)
{
    Sequences frames = {examples->count, examples->frame_offsets};
    if (model->config.source == SOURCE_TEXT)
        return transformer_encode_text(context, model, examples->sources, frames);
    Tensor mel = op_input(context, examples->mel, frames.offsets[frames.count], examples->bins);
    return transformer_encode_audio(context, model, mel, frames, sampled);
}

static void add_ctc(LossPass *pass, Encoding encoding)
{
    Context *context = pass->context;
    const Objective *objective = pass->objective;
    const TransformerConfig *config = &pass->model->config;
    Sequences texts = texts_of(pass->examples);
    if (objective->guide == GUIDE_CTC || writes_at_once(config))
        pass->spans = context_push(context, pass->forcing.rows * sizeof *pass->spans);
    CtcLoss ctc = op_ctc(context, transformer_ctc_logits(context, pass->model, encoding.states),
                         encoding.sequences, pass->examples->tokens, texts, TOKEN_PAD,
                         (float)objective->ctc_weight, pass->spans);
    if (pass->spans && ctc.each)
        drop_doubtful_spans(texts, ctc.each, objective->ctc_doubt * log(config->vocabulary),
                            pass->spans);
    pass->losses.parts[LOSS_CTC] = ctc.loss;
    pass->losses.skipped = ctc.skipped;
}

/* The output layer has no stand-ins, so it learns that such a token is unknown. */
static void add_cross_entropy(LossPass *pass, Tensor states)
{
    Context *context = pass->context;
    const Forcing *forcing = &pass->forcing;
    const TransformerConfig *config = &pass->model->config;
    int count = forcing->scored ? forcing->scored_count : forcing->rows;
    int32_t *targets = count ? context_push(context, count * sizeof *targets) : NULL;
    if (!targets) return;
    for (int i = 0; i < count; i++) {
        int32_t target = forcing->targets[forcing->scored ? forcing->scored[i] : i];
        targets[i] = target < config->vocabulary ? target : TOKEN_UNK;
    }
    double weight = 1 - pass->objective->ctc_weight, pointed = config->copies ? POINTER_SHARE : 0;
    Tensor logits = transformer_logits(context, pass->model, states, forcing->scored, count);
    if (config->copies) {
        pass->losses.parts[LOSS_DECODER] =
            pointed * copying_loss(context, pass->model, pass->examples, forcing, states, logits,
                                   (float)(pointed * weight));
    }
    CrossEntropy entropy =
        op_cross_entropy(context, logits, targets, (float)pass->objective->label_smoothing,
                         (float)((1 - pointed) * weight));
    if (!entropy.predictions) return;
    pass->losses.parts[LOSS_DECODER] += (1 - pointed) * entropy.loss;
    int64_t correct = 0;
    for (int i = 0; i < count; i++) correct += entropy.predictions[i] == targets[i];
    pass->losses.correct = correct * pass->losses.targets / count;
}

static void add_decoder(LossPass *pass, Encoding encoding, uint64_t key)
{
    Context *context = pass->context;
    const Objective *objective = pass->objective;
    DecoderInput *input = &pass->forcing.input;
    Losses *losses = &pass->losses;
    TokenCount count;
    input->layer_sources = views_make(context, pass->model, encoding,
                                      (KnownPlaces){pass->spans, texts_of(pass->examples)}, &count);
    if (count.totals) {
        losses->total +=
            objective->length_weight * op_count_loss(context, count.energies, encoding.sequences,
                                                     texts_of(pass->examples), pass->spans,
                                                     (float)objective->length_weight);
    }
    if (context->recording && objective->sampling > 0)
        forcing_mix_in_predictions(context, pass->model, &pass->forcing, objective->sampling, key);
    Charges charges;
    if (pass->given) {
        guide_given_rows(context, pass->model, objective, pass->given, &pass->forcing, &charges);
    } else {
        guide_attention(context, pass->model, objective, pass->examples,
                        objective->guide == GUIDE_CTC ? pass->spans : NULL, &pass->forcing,
                        &charges);
    }
    add_cross_entropy(pass, transformer_decode(context, pass->model, input));
    context_backward(context);
    losses->parts[LOSS_GUIDE] =
        charges.guide / charges.guided_heads + charges.stops.target / charges.stop_heads;
    losses->total += objective->guide_weight * losses->parts[LOSS_GUIDE] +
                     objective->quantity_weight * charges.stops.quantity / charges.stop_heads;
}

static void run(LossPass *pass, uint64_t key)
{
    Context *context = pass->context;
    double ctc_weight = pass->objective->ctc_weight;
    Losses *losses = &pass->losses;
    const Examples *examples = pass->examples;
    pass->forcing = pass->given ? forcing_from_rows(context, pass->given)
                                : forcing_make(context, &pass->model->config, examples, key);
    if (!pass->forcing.rows) return;
    losses->targets = pass->given ? pass->forcing.scored_count
                                  : examples->token_offsets[examples->count] + examples->count;
    Encoding encoding = encode(context, pass->model, pass->examples, pass->forcing.input.sampled);
    pass->forcing.input.encoded = encoding.states;
    pass->forcing.input.encoded_sequences = encoding.sequences;
    if (ctc_weight > 0) add_ctc(pass, encoding);
    if (pass->model->config.head == HEAD_TRANSDUCER) {
        losses->parts[LOSS_DECODER] =
            transducer_loss(context, pass->model, &pass->forcing, (float)(1 - ctc_weight));
        context_backward(context);
    } else {
        add_decoder(pass, encoding, key);
    }
    losses->total +=
        (1 - ctc_weight) * losses->parts[LOSS_DECODER] + ctc_weight * losses->parts[LOSS_CTC];
}

bool objective_run(Context *context, const Transformer *model, const Objective *objective,
                   const Examples *examples, const GivenRows *given, uint64_t key, Losses *losses,
                   Error *error)
{
    context->dropout = (float)objective->dropout;
    context->random_key = random_mix(key, 0);
    LossPass pass = {context, model, objective, examples, .given = given};
    run(&pass, random_mix(key, 1));
    if (context_ok(context)) losses_add(losses, &pass.losses);
    return trainer_end_pass(context, error);
}

bool objective_accumulate(Trainer *trainer, const Objective *objective, const Examples *examples,
                          uint64_t key, Losses *losses, Error *error)
{
    trainer->context.recording = true;
    return objective_run(&trainer->context, &trainer->network, objective, examples, NULL, key,
                         losses, error);
}

bool objective_evaluate(Trainer *trainer, const Objective *objective, const Examples *examples,
                        Losses *losses, Error *error)
{
    trainer->context.recording = false;
    return objective_run(&trainer->context, &trainer->network, objective, examples, NULL, 0, losses,
                         error);
}
