/* A transducer with an LSTM for its predictor: TDT, or RNN-T if it has no durations. Each step
 * reads all the predictor's and the joint's weights, so the windows of a batch take their steps
 * together. */
#include "models/layers/tdt.h"

#include <string.h>

#include "decode/decoder.h"
#include "decode/steering/spelling_rules.h"

enum { MOST_ROWS = MAX_BATCH * MAX_FRAME_PATHS };

/* The paths that are due, of every window. A path's state is its side of the joint, and then each
 * layer's hidden state and cell. */
typedef struct {
    FramePath *paths[MOST_ROWS];
    int32_t frames[MOST_ROWS];
    int count;
} TdtStep;

static Tensor gather_states(Context *context, FramePath *const *paths, int count, int part,
                            int width)
{
    float *values = context_push(context, sizeof *values * count * width);
    for (int i = 0; values && i < count; i++)
        memcpy(values + i * width, paths[i]->state + part * width, width * sizeof *values);
    return op_input(context, values, count, width);
}

static void scatter_states(Context *context, Tensor states, FramePath *const *paths, int count,
                           int part)
{
    const float *values = op_output(context, states);
    for (int i = 0; values && i < count; i++)
        memcpy(paths[i]->state + part * states.cols, values + i * states.cols,
               states.cols * sizeof *values);
}

static void feed(Context *context, const Transformer *network, const TdtStep *step)
{
    FramePath *unfed[MOST_ROWS];
    int32_t tokens[MOST_ROWS];
    int count = 0;
    for (int i = 0; i < step->count; i++) {
        if (!step->paths[i]->unfed) continue;
        step->paths[i]->unfed = false;
        tokens[count] = step->paths[i]->symbol;
        unfed[count++] = step->paths[i];
    }
    if (!count) return;
    const TdtConfig *config = &network->config.tdt;
    PredictorState state = {0};
    for (int i = 0; i < config->layers; i++) {
        state.hidden[i] = gather_states(context, unfed, count, 2 * i + 1, config->width);
        state.cells[i] = gather_states(context, unfed, count, 2 * i + 2, config->width);
    }
    scatter_states(context, tdt_predict(context, network, tokens, &state), unfed, count, 0);
    for (int i = 0; i < config->layers; i++) {
        scatter_states(context, state.hidden[i], unfed, count, 2 * i + 1);
        scatter_states(context, state.cells[i], unfed, count, 2 * i + 2);
    }
}

static int likeliest_duration(const TdtConfig *config, const float *logits)
{
    int best = 0;
    for (int i = 1; i < config->duration_count; i++) best = logits[i] > logits[best] ? i : best;
    return config->duration_count ? config->durations[best] : 0;
}

/* Whether to write is decided without the bans, which would otherwise silence the model. */
static Candidate choose_token(const Query *query, const float *logits, int32_t blank)
{
    bool writes = query->candidates[0].token != blank;
    for (int i = 0; i < query->bans.token_count; i++)
        writes |= logits[query->bans.tokens[i]] > logits[blank];
    return query->candidates[writes && query->candidates[0].token == blank && query->count > 1];
}

/* Some windows, and the audio's side of the joint for them all. */
typedef struct {
    const Transformer *network;
    Tensor audio;
    int count;
    struct {
        Slot *slot;
        int first_row, rows;
        Bans bans;
    } windows[MAX_BATCH];
} TdtBatch;

/* False if the model's output is not finite. */
static bool answer(Context *context, const TdtBatch *batch, const TdtStep *step)
{
    const TransformerConfig *config = &batch->network->config;
    feed(context, batch->network, step);
    Tensor logits =
        tdt_join(context, batch->network, batch->audio, step->frames,
                 gather_states(context, step->paths, step->count, 0, config->tdt.width));
    const float *row = op_output(context, logits);
    Query *queries = context_push(context, step->count * sizeof *queries), *query = queries;
    for (int w = 0; queries && w < batch->count; w++) {
        for (int i = frame_search_due(&batch->windows[w].slot->frames); i > 0; i--)
            *query++ = (Query){batch->windows[w].bans, .wanted = 2};
    }
    op_answer_queries(context, logits, queries);
    query = queries;
    for (int w = 0; query && row && context_ok(context) && w < batch->count; w++) {
        FrameSearch *search = &batch->windows[w].slot->frames;
        FrameAnswer answers[MAX_FRAME_PATHS];
        int due = frame_search_due(search);
        for (int i = 0; i < due; i++, query++, row += logits.cols) {
            if (!query->count) return false;
            answers[i] = (FrameAnswer){choose_token(query, row, search->settings.blank), row,
                                       likeliest_duration(&config->tdt, row + config->vocabulary)};
        }
        if (due) context_require_memory(context, frame_search_advance(search, answers));
    }
    return true;
}

static void start_search(Slot *slot, Context *context, int frames)
{
    const Model *model = slot->model;
    const TdtConfig *config = &model->network->config.tdt;
    FrameSearchSettings settings = {frames,
                                    model->tokens.blank,
                                    .most_in_a_frame = model->most_in_a_frame,
                                    .state_size = (size_t)(1 + 2 * config->layers) * config->width,
                                    .phrases = slot->window.phrases,
                                    .phrase_bonus = slot->window.settings->phrase_bonus};
    context_require_memory(context, frame_search_start(&slot->frames, &settings));
}

static bool search(Context *context, TdtBatch *batch)
{
    for (int w = 0; w < batch->count; w++) {
        start_search(batch->windows[w].slot, context, batch->windows[w].rows);
        bans_add_range(&batch->windows[w].bans, batch->network->config.vocabulary, INT32_MAX);
    }
    for (TdtStep step; context_ok(context);) {
        step.count = 0;
        for (int w = 0; w < batch->count; w++) {
            FrameSearch *own = &batch->windows[w].slot->frames;
            for (int i = 0, due = frame_search_due(own); i < due; i++) {
                step.paths[step.count] = &own->paths[i];
                step.frames[step.count++] = batch->windows[w].first_row + own->paths[i].frame;
            }
        }
        if (!step.count) break;
        ArenaMark mark = context->arena.top;
        bool finite = answer(context, batch, &step);
        arena_pop_to(&context->arena, mark);
        if (!finite) return false;
    }
    for (int w = 0; context_ok(context) && w < batch->count; w++) {
        Slot *slot = batch->windows[w].slot;
        frame_search_finish(&slot->frames, &slot->result.hypotheses[0], &slot->emissions);
        spelling_tidy(slot->model, &slot->result.hypotheses[0], &slot->emissions);
        slot->result.count = 1;
    }
    return true;
}

/* The model is told no language, and may write a short passage in another one's alphabet. It is
 * first left free, since a name or a quotation may really be foreign. */
static bool begin_batch(Slot *const *slots, Context *context, const Encoding *encoding)
{
    const Transformer *network = slots[0]->model->network;
    Sequences sequences = encoding->sequences;
    TdtBatch batch = {network, tdt_project_audio(context, network, encoding->states),
                      .count = sequences.count};
    for (int w = 0; w < batch.count; w++) {
        batch.windows[w].slot = slots[w];
        batch.windows[w].first_row = sequences.offsets[w];
        batch.windows[w].rows = sequence_length(sequences, w);
    }
    if (!search(context, &batch)) return false;
    batch.count = 0;
    for (int w = 0; context_ok(context) && w < sequences.count; w++) {
        Bans bans = spelling_bans(context, slots[w]);
        if (!bans.token_count) continue;
        batch.windows[batch.count] = batch.windows[w];
        batch.windows[batch.count++].bans = bans;
    }
    return search(context, &batch);
}

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    return begin_batch(
        &slot, context,
        &(Encoding){encoding->states, .sequences = {1, (int[]){0, encoding->states.rows}}});
}

const Decoder tdt_decoder = {
    .options = " phrases ",
    .begin = begin,
    .begin_batch = begin_batch,
    .time_tokens = align_by_emissions,
};
