#include "server/realtime/turns.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "server/clock.h"
#include "server/shapes.h"

#define TRANSCRIPTION "conversation.item.input_audio_transcription."

enum { MILLISECOND = ASR_SAMPLE_RATE / 1000 };
enum {
    BLOCK = 100 * MILLISECOND,
    REVISED = 1200 * MILLISECOND, /* how far back the detector may yet find speech */
    LEAST_SPEECH = 80 * MILLISECOND,
    TAIL = 320 * MILLISECOND,  /* that a turn keeps after its speech, as other jobs do */
    ONSET = 200 * MILLISECOND, /* of a pause's end, which may be a word that is not yet noticed */
    LANGUAGE_TURN = 3000 * MILLISECOND, /* long enough to show the language */
};

static int64_t heard(const Turns *turns)
{
    return turns->first + (int64_t)(turns->held.size / sizeof(float));
}

static void drop_until(Turns *turns, int64_t place)
{
    if (place <= turns->first) return;
    buffer_consume(&turns->held, (size_t)(place - turns->first) * sizeof(float));
    turns->first = place;
}

static void feed_until(Turns *turns, int64_t place)
{
    if (place <= turns->first) return;
    engine_feed(turns->service->engine, &turns->order, (const float *)turns->held.data,
                (size_t)(place - turns->first));
    drop_until(turns, place);
}

/* ---- One turn ---- */

static void close_order(Turns *turns)
{
    if (turns->options) engine_withdraw(turns->service->engine, &turns->order);
    asr_options_free(turns->options);
    turns->options = NULL;
    turns->keeps_order = false;
}

/* A job keeps to the language that it finds first, so it hears only one turn until that is known.
 */
static bool open_order(Turns *turns, Fault *fault)
{
    const SessionConfig *config = turns->config;
    close_order(turns);
    asr_options *options = NULL;
    if (asr_options_copy(config->options, &options, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    OrderWish wish = {config->model, options, .interval = config->interval};
    if ((*turns->language &&
         !fault_set_option(fault, NULL, options, "language", turns->language)) ||
        !engine_submit(turns->service->engine, &turns->order, wish, fault)) {
        asr_options_free(options);
        return false;
    }
    turns->options = options;
    turns->keeps_order = *turns->language || session_config_names_language(config);
    return true;
}

static bool open_turn(Turns *turns, Fault *fault)
{
    if (!turns->keeps_order && !open_order(turns, fault)) return false;
    turns->stage = TURN_OPEN;
    turns->item = events_make_id(turns->events, "item");
    turns->has_room = true;
    turns->was_detected = false;
    turns->start = turns->speech_end = turns->first;
    turns->logprobs = turns->config->has_logprobs ? json_array() : NULL;
    return true;
}

static void close_turn(Turns *turns)
{
    if (!turns->keeps_order) close_order(turns);
    turns->stage = TURN_NONE;
    json_decref(turns->logprobs);
    turns->logprobs = NULL;
    buffer_free(&turns->text);
}

static void send_for_item(Turns *turns, const char *type, json_t *fields)
{
    events_send(turns->events, type,
                shape_join(json_pack("{ss}", "item_id", turns->item.text), fields));
}

static const char *previous_item(const Turns *turns)
{
    return *turns->previous.text ? turns->previous.text : NULL;
}

static void send_item(Turns *turns, const char *type, const char *transcript)
{
    events_send(turns->events, type,
                json_pack("{ss? s{ss ss ss ss ss s[{ss ss?}]}}", "previous_item_id",
                          previous_item(turns), "item", "id", turns->item.text, "object",
                          "realtime.item", "type", "message", "status", "completed", "role", "user",
                          "content", "type", "input_audio", "transcript", transcript));
}

static void end_turn(Turns *turns, int64_t place)
{
    (turns->keeps_order ? engine_flush : engine_end_audio)(turns->service->engine, &turns->order);
    turns->stage = TURN_COMMITTED;
    turns->last_cut = place;
    turns->committed_at = clock_seconds();
    if (turns->was_detected) {
        send_for_item(turns, "input_audio_buffer.speech_stopped",
                      json_pack("{sI}", "audio_end_ms", (json_int_t)(place / MILLISECOND)));
    }
    send_for_item(turns, "input_audio_buffer.committed",
                  json_pack("{ss?}", "previous_item_id", previous_item(turns)));
    send_item(turns,
              turns->config->is_beta ? "conversation.item.created" : "conversation.item.added",
              NULL);
}

static const char *after_closing_marks(const char *text)
{
    static const char *const marks[] = {".",  ",",  ";",  ":",  "?",  "!", "…", "。", "，",
                                        "、", "；", "：", "？", "！", "،", "؛", "؟",  "।"};
    for (size_t i = 0; i < COUNT_OF(marks);) {
        size_t size = strlen(marks[i]);
        bool begins = strncmp(text, marks[i], size) == 0;
        text += begins ? size : 0;
        i = begins ? 0 : i + 1;
    }
    return text;
}

static void send_delta(void *user, const asr_segment *segment)
{
    Turns *turns = user;
    /* A mark that closes the last turn's sentence has come too late. */
    const char *text = turns->text.size ? segment->text : after_closing_marks(segment->text);
    if (!*text) return;
    const char *delta = shape_append_text(&turns->text, text, false);
    json_t *logprobs = turns->logprobs ? shape_logprobs(segment->words) : NULL;
    json_array_extend(turns->logprobs, logprobs);
    send_for_item(
        turns, TRANSCRIPTION "delta",
        json_pack("{si ss so*}", "content_index", 0, "delta", delta, "logprobs", logprobs));
}

/* A short turn cannot show its language, so the first long one settles it, if the model takes it.
 */
static void learn_language(Turns *turns, const char *code)
{
    if (turns->keeps_order || *turns->language || !*code || !turns->text.size ||
        !session_config_leaves_language(turns->config) ||
        turns->first - turns->start < LANGUAGE_TURN)
        return;
    Fault refusal = {0};
    if (fault_set_option(&refusal, NULL, turns->options, "language", code) &&
        engine_try(turns->service->engine, turns->order.wish, &refusal))
        snprintf(turns->language, sizeof turns->language, "%s", code);
}

static bool complete_turn(Turns *turns, const OrderNews *news, Fault *fault)
{
    fault->error = news->stage == ORDER_DONE ? turns->order.failure : (Error){0};
    if (fault->error.status || !buffer_check(&turns->text, &fault->error)) {
        fault_classify(fault, FAULT_SERVER, NULL);
        send_for_item(turns, TRANSCRIPTION "failed",
                      json_pack("{si so}", "content_index", 0, "error", fault_describe(fault)));
        return false;
    }
    const char *text = buffer_text(&turns->text), *code = news->language;
    send_for_item(turns, TRANSCRIPTION "completed",
                  json_pack("{si ss s{ss sf} so sO*}", "content_index", 0, "transcript", text,
                            "usage", "type", "duration", "seconds",
                            shape_seconds((double)(turns->first - turns->start) / ASR_SAMPLE_RATE),
                            "languages", *code ? json_pack("[{ss}]", "code", code) : json_array(),
                            "logprobs", turns->logprobs));
    if (!turns->config->is_beta) send_item(turns, "conversation.item.done", text);
    metrics_time(&turns->service->metrics, TIMING_TURN, clock_seconds() - turns->committed_at);
    turns->previous = turns->item;
    if (turns->order.wish.model == turns->config->model) learn_language(turns, code);
    close_turn(turns);
    return true;
}

/* ---- Finding turns ---- */

static bool note_speech(Turns *turns, asr_range speech, Fault *fault)
{
    int64_t start = turns->detector_start + llround(speech.start * ASR_SAMPLE_RATE),
            end = turns->detector_start + llround(speech.end * ASR_SAMPLE_RATE);
    if (turns->stage == TURN_NONE) {
        if (end - turns->first < LEAST_SPEECH) return true;
        drop_until(turns, start - (int64_t)turns->config->detection.prefix_ms * MILLISECOND);
        if (!open_turn(turns, fault)) return false;
    }
    if (!turns->was_detected) {
        send_for_item(
            turns, "input_audio_buffer.speech_started",
            json_pack("{sI}", "audio_start_ms", (json_int_t)(turns->start / MILLISECOND)));
    }
    turns->was_detected = true;
    turns->speech_end = MAX(turns->speech_end, end);
    return true;
}

static bool detect(Turns *turns, Fault *fault)
{
    const TurnDetection *detection = &turns->config->detection;
    if (!turns->detector) turns->detector_start = turns->judged;
    const float *block = (const float *)turns->held.data + (turns->judged - turns->first);
    if ((!turns->detector && asr_detector_create(&turns->detector, &fault->error)) ||
        asr_detector_push(turns->detector, block, BLOCK, detection->threshold, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    int64_t now = turns->judged += BLOCK;
    size_t count = 0;
    const asr_range *speech = asr_detector_speech(turns->detector, &count);
    for (size_t i = 0; i < count; i++) {
        if (!note_speech(turns, speech[i], fault)) return false;
    }
    if (turns->stage == TURN_NONE) {
        drop_until(turns, now - REVISED - (int64_t)detection->prefix_ms * MILLISECOND);
        return true;
    }
    feed_until(turns, MIN(now, MAX(turns->speech_end + TAIL, now - ONSET)));
    /* The detector's last frame ends a little before its audio, even within a word. */
    if (now - turns->speech_end >= MAX((int64_t)detection->silence_ms * MILLISECOND, BLOCK))
        end_turn(turns, now);
    return true;
}

/* A detector must hear all the audio from its start. */
static void skip_detection(Turns *turns)
{
    asr_detector_free(turns->detector);
    turns->detector = NULL;
    turns->judged = heard(turns);
}

static bool take_all(Turns *turns, Fault *fault)
{
    if (turns->stage == TURN_NONE && !open_turn(turns, fault)) return false;
    skip_detection(turns);
    feed_until(turns, turns->judged);
    turns->speech_end = turns->judged;
    return true;
}

static bool has_block(const Turns *turns)
{
    return heard(turns) - turns->judged >= BLOCK;
}

static bool takes_audio(const Turns *turns)
{
    return turns->stage == TURN_NONE || (turns->stage == TURN_OPEN && turns->has_room);
}

bool turns_advance(Turns *turns, Fault *fault)
{
    if (turns->stage != TURN_NONE) {
        OrderNews news = engine_collect(turns->service->engine, &turns->order, send_delta, turns);
        turns->has_room = news.has_room;
        bool is_flushed = turns->stage == TURN_COMMITTED && turns->keeps_order && !news.is_flushing;
        if ((is_flushed || news.stage == ORDER_DONE) && !complete_turn(turns, &news, fault))
            return false;
    }
    while (takes_audio(turns) && has_block(turns)) {
        if (!(turns->config->detection.is_on ? detect : take_all)(turns, fault)) return false;
    }
    return true;
}

bool turns_are_ready(const Turns *turns)
{
    return takes_audio(turns) && !has_block(turns);
}

double turns_seconds(const Turns *turns)
{
    return (double)heard(turns) / ASR_SAMPLE_RATE;
}

double turns_uncommitted_seconds(const Turns *turns)
{
    return (double)(heard(turns) - turns->last_cut) / ASR_SAMPLE_RATE;
}

bool turns_commit(Turns *turns, Fault *fault)
{
    if (!take_all(turns, fault)) return false;
    end_turn(turns, turns->judged);
    return true;
}

void turns_clear(Turns *turns)
{
    turns->keeps_order &= turns->stage == TURN_NONE;
    close_turn(turns);
    skip_detection(turns);
    drop_until(turns, turns->judged);
    turns->last_cut = turns->judged;
}

void turns_restart(Turns *turns, bool keeps_language)
{
    if (!keeps_language) *turns->language = '\0';
    turns->keeps_order = false;
}

void turns_free(Turns *turns)
{
    turns_restart(turns, false);
    turns_clear(turns);
    buffer_free(&turns->held);
}
