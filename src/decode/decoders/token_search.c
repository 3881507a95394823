#include "decode/decoders/token_search.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "decode/encoder.h"
#include "decode/language_id.h"

/* In nats. On talk and on read speech, 4 made as many errors, and the whole beam a few more. */
#define BEAM_MARGIN 3.0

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

static void force_committed(Prompt *prompt, const LivePrefix *live)
{
    for (int i = 0; i < live->token_count; i++) prompt->tokens[prompt->length++] = live->tokens[i];
}

/* Returns the filter and the limit that go with the prompt. */
static Filter make_prompt(Slot *slot, int *most_tokens)
{
    const Window *window = &slot->window;
    const Model *model = slot->model;
    const LivePrefix *live =
        window->settings->guarded && window->settings->live_frames ? &window->live : NULL;
    Prompt *prompt = &slot->tokens.prompt;
    *most_tokens = slot->attempt.long_text ? slot_longest_text(model)
                                           : model->family->token_limit(model, window->mel.count);
    size_t kept =
        live ? MIN(window->earlier_count, (size_t)*most_tokens / 5) : window->earlier_count;
    model->family->prompt(model, kept ? window->earlier + window->earlier_count - kept : NULL, kept,
                          window->language, window->settings->task == TASK_TRANSLATE, prompt);
    if (settings_stream_chunks(window->settings, model)) force_committed(prompt, &window->live);
    if (!window->settings->guarded) return (Filter){model->family->filter, model};
    prompt->tokens[prompt->length++] = model->tokens.no_timestamps;
    if (live) force_committed(prompt, live);
    if (window->most_tokens) *most_tokens = MIN(*most_tokens, window->most_tokens);
    if (!live || !live->token_count) return (Filter){model->family->untimed_filter, model};
    return (Filter){live->may_end ? filter_continuation : filter_sequel, model};
}

static int follow_committed_phrase(const Window *window)
{
    int node = 0;
    for (int i = 0; window->phrases && i < window->live.token_count; i++)
        phrase_tree_step(window->phrases, &node, window->live.tokens[i]);
    return node;
}

/* Phrases and language models raise unlikely tokens later on, and an n-best list wants them all. */
static bool prunes(const Window *window)
{
    return window->settings->guarded && window->settings->nbest <= 1 && !window->phrases &&
           !window->lm;
}

static void start_search(Slot *slot)
{
    const Window *window = &slot->window;
    const Settings *settings = window->settings;
    const Model *model = slot->model;
    int most_tokens = 0;
    Filter filter = make_prompt(slot, &most_tokens);
    int room = model->network->config.decoder.positions - slot->tokens.prompt.length;
    search_start(
        &slot->tokens.search,
        &(SearchSettings){
            .width = settings->beam,
            .temperature = (float)attempt_temperature(slot->attempt, settings),
            .seed =
                random_mix(random_mix(settings->seed, window->first_frame), slot->attempt.warmings),
            .length_penalty = settings->length_penalty,
            .end_token = model->tokens.end,
            .max_length = MIN(most_tokens, room),
            .filter = filter,
            .alike_from = settings->nbest > 1 ? model->tokens.first_time : 0,
            .proven = model->family->searches_to_proof ? settings->nbest : 0,
            .margin = prunes(window) ? BEAM_MARGIN : 0,
            .ctc = settings->decoder->needs_ctc ? &slot->ctc.prefixes : NULL,
            .ctc_weight = settings->decoder->needs_ctc ? settings->ctc_weight : 0,
            .phrases = window->phrases,
            .phrase_bonus = settings->phrase_bonus,
            .phrase_node = follow_committed_phrase(window),
            .text_end = model->tokens.text_end,
            .fusion = {window->lm, model->tokenizer, settings->lm_weight, settings->word_bonus},
        });
    decoder_state_rewind(&slot->state);
    slot->tokens.phase = PHASE_PROMPTING;
}

bool token_search_begin(Slot *slot, Context *context, const Encoding *encoding)
{
    if (encoding) slot_cache_audio(slot, context, *encoding, NULL, 0);
    if (encoding && !slot->window.language && !language_identify(slot, context, encoding))
        return false;
    slot->searching = context_ok(context);
    if (slot->searching) start_search(slot);
    return true;
}

static bool asks_for_no_speech(const Slot *slot)
{
    return slot->tokens.phase == PHASE_PROMPTING && slot->model->tokens.no_speech != NO_TOKEN;
}

void token_search_ask(Slot *slot, Batch *batch)
{
    TokenSearch *own = &slot->tokens;
    batch_add_window(batch, &slot->state, slot->constraint);
    own->answers = batch->queries + batch->query_count;
    int rows[MAX_HYPOTHESES] = {0};
    if (own->phase == PHASE_PROMPTING) {
        for (int i = 0; i < own->prompt.length; i++) {
            rows[0] = batch_add_token(batch, 0, i, own->prompt.tokens[i]);
            if (i != own->prompt.start_at || !asks_for_no_speech(slot)) continue;
            *batch_add_query(batch, rows[0]) =
                (Query){.watching = true, .watched = slot->model->tokens.no_speech};
        }
    } else {
        for (int i = 0; i < own->search.live_count; i++) {
            const Hypothesis *live = &own->search.live[i];
            rows[i] = batch_add_token(batch, i, own->prompt.length + live->length - 1,
                                      live->tokens[live->length - 1]);
        }
    }
    for (int i = 0; i < search_query_count(&own->search); i++) {
        Query query;
        int parent = search_query(&own->search, i, &query);
        *batch_add_query(batch, rows[parent]) = query;
        if (slot_copies(slot))
            batch_let_copy(batch,
                           (CopyPlace){&slot->copy_source, own->search.live[parent].phrase_node});
    }
}

bool token_search_step(Slot *slot, Context *context)
{
    (void)context;
    TokenSearch *own = &slot->tokens;
    const Query *answers = own->answers;
    if (own->phase == PHASE_PROMPTING)
        slot->no_speech_prob = asks_for_no_speech(slot) ? expf(answers++->watched_logprob) : 0;
    if (answers->wanted && !answers->count) return false;
    Search *search = &own->search;
    search_advance(search, answers);
    own->phase = PHASE_SEARCHING;
    slot->searching = search->live_count;
    if (!slot->searching) return true;
    int parents[MAX_HYPOTHESES];
    for (int i = 0; i < search->live_count; i++) parents[i] = search->live[i].parent;
    decoder_state_reorder(&slot->state, parents, search->live_count,
                          own->prompt.length + search->live[0].length - 1);
    return true;
}

bool token_search_finish(Slot *slot)
{
    const Search *search = &slot->tokens.search;
    DecodeResult *result = &slot->result;
    result->count = search->finished_count;
    memcpy(result->hypotheses, search->finished, result->count * sizeof(Hypothesis));
    result->unfinished = result->hypotheses[0].length == search->settings.max_length;
    result->temperature = attempt_temperature(slot->attempt, slot->window.settings);
    result->no_speech_prob = slot->no_speech_prob;
    return result->count;
}
