#include "transcribe/slot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/random.h"
#include "base/utf8.h"
#include "frontend/log_mel.h"

_Static_assert((int)MAX_BEAM <= (int)MAX_HYPOTHESES, "a search holds the widest beam");

/* OpenAI's thresholds and schedule. */
#define MOST_COMPRESSION 2.4
#define LEAST_LOGPROB (-1.0)
#define MOST_NO_SPEECH 0.6
#define TEMPERATURE_STEP 0.2

bool slot_init(Slot *slot, const Whisper *model, Device *device, Error *error)
{
    slot->model = model;
    int capacity = SLOT_MAX_ROWS + MAX_HYPOTHESES * whisper_token_limit(model);
    return decoder_state_init(&slot->state, device, &model->network.config, model->quantized,
                              capacity, error);
}

void slot_free(Slot *slot)
{
    decoder_state_free(&slot->state);
}

static double temperature_of(const Slot *slot, int attempt)
{
    return slot->window.settings->temperature + attempt * TEMPERATURE_STEP;
}

static void start_attempt(Slot *slot, int attempt)
{
    const Window *window = &slot->window;
    const Settings *settings = window->settings;
    whisper_prompt(slot->model, window->earlier, window->earlier_count, window->language,
                   settings->task == TASK_TRANSLATE, &slot->prompt);
    int room = slot->model->network.config.decoder.positions - slot->prompt.length;
    search_start(&slot->search,
                 &(SearchSettings){
                     .width = settings->beam,
                     .temperature = (float)temperature_of(slot, attempt),
                     .seed = random_mix(random_mix(settings->seed, window->first_frame), attempt),
                     .length_penalty = settings->length_penalty,
                     .end_token = slot->model->tokens.end,
                     .max_length = MIN(whisper_token_limit(slot->model), room),
                     .filter = whisper_filter(slot->model),
                 });
    decoder_state_rewind(&slot->state);
    slot->attempt = attempt;
    slot->stage = SLOT_PROMPTING;
}

static Tensor pad_window(Context *context, const Window *window, int frames)
{
    size_t real = (size_t)window->mel.count * window->mel.bins,
           total = (size_t)frames * window->mel.bins;
    float *values = context_push(context, total * sizeof *values), padding = 0;
    if (values) {
        if (!window->pad_with_zeros) log_mel_normalize(&(float){-10}, 1, window->peak, &padding);
        log_mel_normalize(window->mel.values, real, window->peak, values);
        for (size_t i = real; i < total; i++) values[i] = padding;
    }
    return op_input(context, values, frames, window->mel.bins);
}

void slot_start(Slot *slot, Context *context, const Window *window)
{
    const Transformer *network = &slot->model->network;
    ArenaMark mark = context->arena.top;
    int offsets[] = {0, whisper_window_frames(slot->model)};
    Tensor encoded = transformer_encode(context, network, pad_window(context, window, offsets[1]),
                                        &(Sequences){1, offsets});
    transformer_remember(context, network, context_keep_only(context, mark, encoded),
                         slot->state.memories);
    arena_pop_to(&context->arena, mark);

    slot->window = *window;
    slot->stage = SLOT_DETECTING;
    decoder_state_rewind(&slot->state);
    if (window->language >= 0) start_attempt(slot, 0);
}

static void ask_language(Slot *slot, Batch *batch)
{
    const SpecialTokens *special = &slot->model->tokens;
    Query *query = batch_add_query(batch, batch_add_token(batch, 0, 0, special->start));
    query->wanted = 1;
    bans_add_range(&query->bans, 0, special->start + 1);
    bans_add_range(&query->bans, special->start + 1 + special->language_count, INT32_MAX);
}

void slot_ask(Slot *slot, Batch *batch)
{
    batch_add_window(batch, &slot->state);
    slot->answers = batch->queries + batch->query_count;
    if (slot->stage == SLOT_DETECTING) {
        ask_language(slot, batch);
        return;
    }
    int rows[MAX_HYPOTHESES] = {0};
    if (slot->stage == SLOT_PROMPTING) {
        for (int i = 0; i < slot->prompt.length; i++) {
            rows[0] = batch_add_token(batch, 0, i, slot->prompt.tokens[i]);
            if (i != slot->prompt.start_at) continue;
            *batch_add_query(batch, rows[0]) =
                (Query){.watching = true, .watched = slot->model->tokens.no_speech};
        }
    } else {
        for (int i = 0; i < slot->search.live_count; i++) {
            const Hypothesis *live = &slot->search.live[i];
            rows[i] = batch_add_token(batch, i, slot->prompt.length + live->length - 1,
                                      live->tokens[live->length - 1]);
        }
    }
    for (int i = 0; i < search_query_count(&slot->search); i++) {
        Query query;
        int row = rows[search_query(&slot->search, i, &query)];
        *batch_add_query(batch, row) = query;
    }
}

/* Text that repeats itself compresses unusually well. */
static bool measure_compression(const Whisper *model, const Hypothesis *hypothesis, double *ratio,
                                Error *error)
{
    Buffer bytes = {0}, text = {0}, packed = {0};
    whisper_append_bytes(model, hypothesis->tokens, hypothesis->length, &bytes);
    size_t spaces = strspn(buffer_text(&bytes), " ");
    utf8_append_repaired(&text, buffer_text(&bytes) + spaces, bytes.size - spaces);
    uLongf size = compressBound(text.size);
    Bytef *out = buffer_extend(&packed, size);
    bool ok = out && !bytes.failed && !text.failed &&
              compress(out, &size, (const Bytef *)buffer_text(&text), text.size) == Z_OK;
    *ratio = (double)text.size / (double)size;
    buffer_free(&bytes);
    buffer_free(&text);
    buffer_free(&packed);
    return ok || FAIL_MEMORY(error);
}

bool reading_is_silence(const Reading *reading)
{
    return reading->no_speech_prob > MOST_NO_SPEECH && reading->avg_logprob < LEAST_LOGPROB;
}

static bool repeats_itself(const Reading *reading)
{
    return reading->compression_ratio > MOST_COMPRESSION;
}

static bool is_better(const Reading *reading, const Reading *than)
{
    if (repeats_itself(reading) != repeats_itself(than)) return repeats_itself(than);
    return reading->avg_logprob > than->avg_logprob;
}

/* When every attempt looks wrong, OpenAI keeps the last, which is the wildest. We keep the best. */
static bool end_attempt(Slot *slot, Error *error)
{
    const Settings *settings = slot->window.settings;
    const Hypothesis *best = &slot->search.finished[0];
    Reading reading = {.count = slot->search.finished_count,
                       .temperature = temperature_of(slot, slot->attempt),
                       .avg_logprob = best->logprob / (best->length + 1),
                       .no_speech_prob = slot->no_speech_prob};
    memcpy(reading.hypotheses, best, reading.count * sizeof *best);
    if (!measure_compression(slot->model, best, &reading.compression_ratio, error)) return false;

    bool passes = reading_is_silence(&reading) ||
                  (!repeats_itself(&reading) && reading.avg_logprob >= LEAST_LOGPROB);
    if (passes || !slot->attempt || settings->reference || is_better(&reading, &slot->reading))
        slot->reading = reading;
    if (passes || settings->no_fallback || temperature_of(slot, slot->attempt + 1) > 1.001) {
        slot->stage = SLOT_DONE;
    } else {
        start_attempt(slot, slot->attempt + 1);
    }
    return true;
}

bool slot_listen(Slot *slot, Error *error)
{
    const Query *answers = slot->answers;
    if (slot->stage == SLOT_PROMPTING) slot->no_speech_prob = expf(answers++->watched_logprob);
    if (!answers->count) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "the model's output is not finite, so its weights are damaged");
    }
    if (slot->stage == SLOT_DETECTING) {
        slot->window.language = answers->candidates[0].token - slot->model->tokens.start - 1;
        start_attempt(slot, 0);
        return true;
    }
    Search *search = &slot->search;
    search_advance(search, answers);
    if (!search->live_count) return end_attempt(slot, error);
    int parents[MAX_HYPOTHESES];
    for (int i = 0; i < search->live_count; i++) parents[i] = search->live[i].parent;
    decoder_state_reorder(&slot->state, parents, search->live_count,
                          slot->prompt.length + search->live[0].length - 1);
    slot->stage = SLOT_SEARCHING;
    return true;
}
