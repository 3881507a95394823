#include "models/layers/tdt.h"

#include "models/layers/declare.h"

enum { GATE_INPUT, GATE_FORGET, GATE_CELL, GATE_OUTPUT, GATES };

static void declare_gates(ParameterList *list, Linear *linear, const char *kind, int layer,
                          int width)
{
    char name[32];
    snprintf(name, sizeof name, "weight_%s_l%d", kind, layer);
    parameters_add(list, &linear->weight, "decoder.lstm", name,
                   (Shape){2, {(int64_t)GATES * width, width}}, ROLE_MATRIX);
    snprintf(name, sizeof name, "bias_%s_l%d", kind, layer);
    parameters_add(list, &linear->bias, "decoder.lstm", name, (Shape){1, {(int64_t)GATES * width}},
                   ROLE_BIAS);
}

void tdt_declare(Transformer *model)
{
    ParameterList *list = &model->parameters;
    const TransformerConfig *config = &model->config;
    Tdt *head = &model->tdt;
    int width = config->tdt.width;
    declare_linear(list, &head->audio, (ParameterName){"encoder_projector"}, config->width, width,
                   true);
    parameters_add(list, &model->tokens, "decoder", "embedding.weight",
                   (Shape){2, {config->vocabulary, width}}, ROLE_TOKENS);
    for (int i = 0; i < config->tdt.layers; i++) {
        declare_gates(list, &head->layers[i].input, "ih", i, width);
        declare_gates(list, &head->layers[i].recurrent, "hh", i, width);
    }
    declare_linear(list, &head->text, (ParameterName){"decoder.decoder_projector"}, width, width,
                   true);
    declare_linear(list, &head->output, (ParameterName){"joint.head"}, width,
                   config->vocabulary + config->tdt.duration_count, true);
}

static Tensor activate(Context *context, Tensor x, Activation activation)
{
    return op_pointwise(context, x, (Tensor){0}, (Then){.activation = activation});
}

static void lstm_step(Context *context, const LstmLayer *layer, Tensor x, Tensor *hidden,
                      Tensor *cell)
{
    Tensor sums = op_linear(context, x, &layer->input, (Then){0}), gates[GATES];
    sums = op_linear(context, *hidden, &layer->recurrent, (Then){.residual = sums});
    for (int i = 0; i < GATES; i++) {
        gates[i] = activate(context, op_split(context, sums, GATES, i),
                            i == GATE_CELL ? ACTIVATION_TANH : ACTIVATION_SIGMOID);
    }
    Tensor kept = op_pointwise(context, *cell, gates[GATE_FORGET], (Then){0});
    *cell = op_pointwise(context, gates[GATE_CELL], gates[GATE_INPUT], (Then){.residual = kept});
    *hidden = op_pointwise(context, activate(context, *cell, ACTIVATION_TANH), gates[GATE_OUTPUT],
                           (Then){0});
}

Tensor tdt_predict(Context *context, const Transformer *model, const int32_t *tokens,
                   PredictorState *state)
{
    Tensor x = op_embed(context, &model->tokens, tokens, state->hidden[0].rows, (Tensor){0});
    for (int i = 0; i < model->config.tdt.layers; i++) {
        lstm_step(context, &model->tdt.layers[i], x, &state->hidden[i], &state->cells[i]);
        x = state->hidden[i];
    }
    return op_linear(context, x, &model->tdt.text, (Then){0});
}

Tensor tdt_project_audio(Context *context, const Transformer *model, Tensor encoded)
{
    return op_linear(context, encoded, &model->tdt.audio, (Then){0});
}

Tensor tdt_join(Context *context, const Transformer *model, Tensor audio, const int32_t *frames,
                Tensor text)
{
    return op_tdt_join(context, audio, frames, text, &model->tdt.output);
}

/* The texts take their steps together, and one that has ended is fed blanks. */
static Tensor predict_texts(Context *context, const Transformer *model, const int32_t *targets,
                            Sequences texts, int32_t blank)
{
    const TdtConfig *config = &model->config.tdt;
    int steps = 1, count = texts.count, rows = texts.offsets[count];
    for (int s = 0; s < count; s++) steps = MAX(steps, sequence_length(texts, s));
    int32_t *fed = context_push(context, sizeof *fed * steps * count);
    int32_t *places = context_push(context, rows * sizeof *places);
    Tensor *outputs = context_push(context, steps * sizeof *outputs);
    if (!fed || !places || !outputs) return (Tensor){.rows = rows, .cols = config->width};
    PredictorState state = {0};
    for (int i = 0; i < config->layers; i++)
        state.hidden[i] = state.cells[i] = op_zeros(context, count, config->width);
    for (int step = 0; step < steps; step++, fed += count) {
        for (int s = 0; s < count; s++) {
            bool within = step < sequence_length(texts, s);
            fed[s] = step && within ? targets[texts.offsets[s] + step - 1] : blank;
            if (within) places[texts.offsets[s] + step] = step * count + s;
        }
        outputs[step] = tdt_predict(context, model, fed, &state);
    }
    return op_gather(context, op_stack(context, outputs, steps), places, rows);
}

TdtLoss tdt_loss(Context *context, const Transformer *model, Encoding encoding,
                 const int32_t *targets, Sequences texts, int32_t blank)
{
    const TdtConfig *config = &model->config.tdt;
    Tensor audio = tdt_project_audio(context, model, encoding.states);
    TdtProblem problem = {{audio, predict_texts(context, model, targets, texts, blank),
                           encoding.sequences, texts, targets, blank, &model->tdt.output},
                          config->durations,
                          config->duration_count};
    return op_tdt_loss(context, &problem, 1);
}
