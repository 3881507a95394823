#include "transcribe/slot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/random.h"
#include "base/utf8.h"
#include "models/whisper/own_languages.h"
#include "transcribe/listening.h"
#include "transcribe/live.h"

_Static_assert((int)MAX_BEAM <= (int)MAX_HYPOTHESES, "a search holds the widest beam");

/* OpenAI's thresholds and schedule. */
#define MOST_COMPRESSION 2.4
#define LEAST_LOGPROB (-1.0)
#define MOST_NO_SPEECH 0.6
#define TEMPERATURE_STEP 0.2

enum { USUAL_BEAM = 5 };

/* Whatever the length of the audio. */
static int longest_text(const Model *model)
{
    return model->family->token_limit(model, 1 << 20);
}

/* A failure leaves the slot as it was. */
static bool make_room(Slot *slot, Device *device, int beam, Error *error)
{
    const Model *model = slot->model;
    int capacity = MAX_PROMPT_LENGTH + beam * longest_text(model);
    if (capacity <= slot->state.capacity) return true;
    DecoderState wider;
    bool ok = decoder_state_init(&wider, device, &model->network->config,
                                 model_attends_in_int8(model), capacity, error);
    decoder_state_free(ok ? &slot->state : &wider);
    if (ok) slot->state = wider;
    return ok;
}

/* A GPU's slots are counted by their size, so they must not grow. */
bool slot_init(Slot *slot, const Model *model, Device *device, Error *error)
{
    slot->model = model;
    return make_room(slot, device, device->own_memory ? MAX_HYPOTHESES : USUAL_BEAM, error);
}

void slot_free(Slot *slot)
{
    decoder_state_free(&slot->state);
    ctc_head_free(&slot->ctc);
    buffer_free(&slot->leash_storage);
    buffer_free(&slot->copy_source.keys);
    buffer_free(&slot->scratch);
}

static double temperature_of(const Slot *slot, int attempt)
{
    return slot->window.settings->temperature + attempt * TEMPERATURE_STEP;
}

/* After forced text, the end may come at once. */
static void filter_continuation(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    const Model *model = rules;
    model->family->untimed_filter(model, length ? tokens : &model->tokens.no_timestamps,
                                  MAX(length, 1), bans);
}

/* The same where more must follow. */
static void filter_sequel(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    const Model *model = rules;
    filter_continuation(rules, tokens, length, bans);
    if (!length) bans_add_range(bans, model->tokens.end, model->tokens.end + 1);
}

static void force_committed(Prompt *prompt, const Live *live)
{
    for (int i = 0; i < live->token_count; i++) prompt->tokens[prompt->length++] = live->tokens[i];
}

/* Returns the filter and the limit that go with the prompt. */
static Filter make_prompt(Slot *slot, int *most_tokens)
{
    const Window *window = &slot->window;
    const Model *model = slot->model;
    const Live *live = model->family->is_whisper ? window->live : NULL;
    Prompt *prompt = &slot->prompt;
    *most_tokens = slot->unhurried ? longest_text(model)
                                   : model->family->token_limit(model, window->mel.count);
    size_t kept =
        live ? MIN(window->earlier_count, (size_t)*most_tokens / 5) : window->earlier_count;
    model->family->prompt(model, kept ? window->earlier + window->earlier_count - kept : NULL, kept,
                          window->language, window->settings->task == TASK_TRANSLATE, prompt);
    if (settings_stream_chunks(window->settings, model)) force_committed(prompt, window->live);
    if (!settings_guard_whisper(window->settings)) return (Filter){model->family->filter, model};
    prompt->tokens[prompt->length++] = model->tokens.no_timestamps;
    if (live) force_committed(prompt, live);
    if (live) *most_tokens = MIN(*most_tokens, live->most_tokens);
    if (!live || !live->token_count) return (Filter){model->family->untimed_filter, model};
    return (Filter){live->may_end ? filter_continuation : filter_sequel, model};
}

static int follow_committed_phrase(const Window *window)
{
    int node = 0;
    for (int i = 0; window->phrases && window->live && i < window->live->token_count; i++)
        phrase_tree_step(window->phrases, &node, window->live->tokens[i]);
    return node;
}

static void start_attempt(Slot *slot, int attempt)
{
    const Window *window = &slot->window;
    const Settings *settings = window->settings;
    const Model *model = slot->model;
    int most_tokens = 0;
    Filter filter = make_prompt(slot, &most_tokens);
    int room = model->network->config.decoder.positions - slot->prompt.length;
    search_start(
        &slot->search,
        &(SearchSettings){
            .width = settings->beam,
            .temperature = (float)temperature_of(slot, attempt),
            .seed = random_mix(random_mix(settings->seed, window->first_frame), attempt),
            .length_penalty = settings->length_penalty,
            .end_token = model->tokens.end,
            .max_length = MIN(most_tokens, room),
            .filter = filter,
            .alike_from = settings->nbest > 1 ? model->tokens.first_time : 0,
            .proven = model->family->searches_to_proof ? settings->nbest : 0,
            .ctc = settings->decoder == DECODER_JOINT ? &slot->ctc.prefixes : NULL,
            .ctc_weight = settings->ctc_weight,
            .phrases = window->phrases,
            .phrase_bonus = settings->phrase_bonus,
            .phrase_node = follow_committed_phrase(window),
            .text_end = model->tokens.text_end,
            .fusion = {window->lm, model->tokenizer, settings->lm_weight, settings->word_bonus},
        });
    decoder_state_rewind(&slot->state);
    slot->attempt = attempt;
    slot->stage = SLOT_PROMPTING;
}

/* Text that repeats itself compresses unusually well. */
static bool measure_compression(const Model *model, const Hypothesis *hypothesis, double *ratio,
                                Error *error)
{
    Buffer bytes = {0}, text = {0}, packed = {0};
    model_append_bytes(model, hypothesis->tokens, hypothesis->length, &bytes);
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

/* Completes a reading that has its hypotheses. */
static bool measure_reading(const Model *model, Reading *reading, Error *error)
{
    const Hypothesis *best = &reading->hypotheses[0];
    reading->avg_logprob = best->logprob / (best->length + 1);
    return measure_compression(model, best, &reading->compression_ratio, error);
}

static bool fail_damaged(Error *error)
{
    return FAIL(error, ASR_ERROR_FORMAT,
                "the model's output is not finite, so its weights are damaged");
}

/* A model that needs no padding gains nothing from it. Otherwise audio that has failed gets all. */
static PaddingKind choose_padding(const Model *model, const Window *window)
{
    if (window->settings->full_context || window->settings->reference) return PADDING_FULL;
    if (model->short_context) return PADDING_NONE;
    return model->family->is_whisper && !window->attempt ? PADDING_SAMPLED : PADDING_FULL;
}

bool slot_start(Slot *slot, Context *context, const Window *window, Error *error)
{
    slot->window = *window;
    if (!make_room(slot, context->device, window->settings->beam, error)) return false;
    if (!slot_hear(slot, context, choose_padding(slot->model, window))) return fail_damaged(error);
    slot->stage = SLOT_DETECTING;
    slot->no_speech_prob = 0;
    slot->unhurried = false;
    decoder_state_rewind(&slot->state);
    if (!settings_search_by_token(window->settings)) {
        slot->stage = SLOT_DONE;
        slot->reading.unfinished |= slot->reading.hypotheses[0].length == MAX_HYPOTHESIS_LENGTH;
        return measure_reading(slot->model, &slot->reading, error);
    }
    if (window->language >= 0) start_attempt(slot, 0);
    return true;
}

static bool asks_for_no_speech(const Slot *slot)
{
    return slot->stage == SLOT_PROMPTING && slot->model->tokens.no_speech != NO_TOKEN;
}

static void ask_language(Slot *slot, Batch *batch)
{
    const SpecialTokens *special = &slot->model->tokens;
    Query *query = batch_add_query(batch, batch_add_token(batch, 0, 0, special->start));
    query->wanted = 1;
    const ModelLanguages *own = slot->model->languages;
    bool listed = slot->window.unwanted_count;
    query->bans.tokens = listed ? slot->window.unwanted_languages : own->undetected;
    query->bans.token_count = listed ? slot->window.unwanted_count : own->undetected_count;
    bans_add_range(&query->bans, 0, special->start + 1);
    bans_add_range(&query->bans, listed ? special->start + 1 + special->language_count : own->end,
                   INT32_MAX);
}

void slot_ask(Slot *slot, Batch *batch)
{
    batch_add_window(batch, &slot->state, slot->leash);
    slot->answers = batch->queries + batch->query_count;
    if (slot->stage == SLOT_DETECTING) {
        ask_language(slot, batch);
        return;
    }
    int rows[MAX_HYPOTHESES] = {0};
    if (slot->stage == SLOT_PROMPTING) {
        for (int i = 0; i < slot->prompt.length; i++) {
            rows[0] = batch_add_token(batch, 0, i, slot->prompt.tokens[i]);
            if (i != slot->prompt.start_at || !asks_for_no_speech(slot)) continue;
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
        int parent = search_query(&slot->search, i, &query);
        *batch_add_query(batch, rows[parent]) = query;
        if (slot_copies(slot))
            batch_let_copy(batch,
                           (CopyPlace){&slot->copy_source, slot->search.live[parent].phrase_node});
    }
}

bool slot_hears_speech(const Slot *slot)
{
    return slot->stage >= SLOT_SEARCHING && slot->no_speech_prob <= MOST_NO_SPEECH;
}

bool reading_is_silence(const Reading *reading)
{
    return reading->no_speech_prob > MOST_NO_SPEECH && reading->avg_logprob < LEAST_LOGPROB;
}

static bool repeats_itself(const Reading *reading)
{
    return reading->compression_ratio > MOST_COMPRESSION;
}

bool reading_is_cut(const Window *window, const Reading *reading)
{
    bool loops = settings_search_by_token(window->settings) && repeats_itself(reading);
    return reading->unfinished && (window->source || !loops);
}

static bool is_better(const Reading *reading, const Reading *than)
{
    if (repeats_itself(reading) != repeats_itself(than)) return repeats_itself(than);
    return reading->avg_logprob > than->avg_logprob;
}

/* A limit that follows the audio's length is there to end loops. Other text gets all the room. */
static bool deserves_more_room(const Slot *slot, const Reading *reading)
{
    return reading->unfinished && !repeats_itself(reading) && !slot->unhurried &&
           !slot->window.settings->validating &&
           !settings_stream_chunks(slot->window.settings, slot->model) &&
           slot->model->family->token_limit(slot->model, slot->window.mel.count) <
               longest_text(slot->model);
}

/* When every attempt looks wrong, OpenAI keeps the last, which is the wildest. We keep the best. */
static bool end_attempt(Slot *slot, Context *context, Error *error)
{
    const Settings *settings = slot->window.settings;
    if (!slot->search.finished_count) return fail_damaged(error);
    Reading reading = {.count = slot->search.finished_count,
                       .temperature = temperature_of(slot, slot->attempt),
                       .no_speech_prob = slot->no_speech_prob};
    memcpy(reading.hypotheses, slot->search.finished, reading.count * sizeof(Hypothesis));
    reading.unfinished = reading.hypotheses[0].length == slot->search.settings.max_length;
    if (!measure_reading(slot->model, &reading, error)) return false;

    if (deserves_more_room(slot, &reading)) {
        slot->reading = reading;
        slot->unhurried = true;
        start_attempt(slot, 0);
        return true;
    }
    /* It was a loop after all, so the shorter reading stands. */
    if (slot->unhurried && repeats_itself(&reading)) {
        slot->reading.compression_ratio = reading.compression_ratio;
        slot->stage = SLOT_DONE;
        return true;
    }

    bool doubtful = repeats_itself(&reading) || reading.avg_logprob < LEAST_LOGPROB;
    if (doubtful && slot->padding.sampled.stride && !slot->window.live &&
        !reading_is_silence(&reading)) {
        start_attempt(slot, 0);
        return slot_hear(slot, context, PADDING_FULL) || fail_damaged(error);
    }
    /* The guard can tell a loop from a sentence that was really repeated. */
    bool loops = repeats_itself(&reading) && !settings_guard_whisper(settings);
    bool passes = !slot->model->family->falls_back || reading_is_silence(&reading) ||
                  (!loops && reading.avg_logprob >= LEAST_LOGPROB);
    if (passes || !slot->attempt || settings->reference || is_better(&reading, &slot->reading))
        slot->reading = reading;
    if (passes || settings->no_fallback || temperature_of(slot, slot->attempt + 1) > 1.001) {
        slot->stage = SLOT_DONE;
    } else {
        start_attempt(slot, slot->attempt + 1);
    }
    return true;
}

bool slot_listen(Slot *slot, Context *context, Error *error)
{
    const Query *answers = slot->answers;
    if (asks_for_no_speech(slot)) slot->no_speech_prob = expf(answers++->watched_logprob);
    if (answers->wanted && !answers->count) return fail_damaged(error);
    if (slot->stage == SLOT_DETECTING) {
        slot->window.language = model_language_of_token(slot->model, answers->candidates[0].token);
        if (slot->window.language < 0) return fail_damaged(error);
        start_attempt(slot, 0);
        return true;
    }
    Search *search = &slot->search;
    search_advance(search, answers);
    if (!search->live_count) return end_attempt(slot, context, error);
    int parents[MAX_HYPOTHESES];
    for (int i = 0; i < search->live_count; i++) parents[i] = search->live[i].parent;
    decoder_state_reorder(&slot->state, parents, search->live_count,
                          slot->prompt.length + search->live[0].length - 1);
    slot->stage = SLOT_SEARCHING;
    return true;
}
