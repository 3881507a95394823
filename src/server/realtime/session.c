#include "server/realtime/session.h"

#include <string.h>

#include "server/realtime/turns.h"

/* How soon it notices a late client or the server's end, and how many pieces of audio or events it
 * takes before it looks at the socket again. */
enum { WATCH_MILLISECONDS = 200, MOST_IN_A_ROW = 20 };

/* Each value takes Jansson some 50 bytes, so a large message must be nearly all audio. */
enum { MOST_VALUES = 20000 };

#define LEAST_COMMIT_SECONDS 0.1

typedef struct {
    Service *service;
    SessionConfig *config;
    Events events;
    EventId id;
    PcmQueue pcm;
    Turns turns;
} LiveSession;

/* ---- The client's events ---- */

static void send_session(LiveSession *session, const char *type, const char *beta_type)
{
    const SessionConfig *config = session->config;
    events_send(&session->events, config->is_beta ? beta_type : type,
                json_pack("{so sO*}", "session",
                          session_config_describe(config, session->service, session->id.text),
                          "warnings", json_array_size(config->warnings) ? config->warnings : NULL));
}

static bool on_update(LiveSession *session, json_t *event, Fault *fault)
{
    SessionConfig *config = session->config;
    SessionConfig before = *config;
    if (!session_config_update(config, session->service, json_object_get(event, "session"), fault))
        return false;
    turns_restart(&session->turns,
                  config->model == before.model && session_config_leaves_language(config));
    if (config->format.rate != before.format.rate ||
        config->format.coding != before.format.coding) {
        if (!pcm_end(&session->pcm, &session->turns.held, fault)) return false;
        pcm_free(&session->pcm);
    }
    send_session(session, "session.updated", "transcription_session.updated");
    return true;
}

static bool on_beta_update(LiveSession *session, json_t *event, Fault *fault)
{
    session->config->is_beta = true;
    return on_update(session, event, fault);
}

static bool on_append(LiveSession *session, json_t *event, Fault *fault)
{
    const json_t *audio = json_object_get(event, "audio");
    return json_is_string(audio)
               ? pcm_add(&session->pcm, json_string_value(audio), json_string_length(audio), fault)
               : REFUSE(fault, FAULT_REQUEST, "audio", "audio: missing; send it in base64");
}

static bool on_commit(LiveSession *session, json_t *event, Fault *fault)
{
    (void)event;
    if (!pcm_end(&session->pcm, &session->turns.held, fault)) return false;
    double seconds = turns_uncommitted_seconds(&session->turns);
    if (seconds >= LEAST_COMMIT_SECONDS) return turns_commit(&session->turns, fault);
    return REFUSE(fault, FAULT_EMPTY_COMMIT, NULL,
                  "the buffer has %.0f ms of audio, and a commit needs %.0f", 1000 * seconds,
                  1000 * LEAST_COMMIT_SECONDS);
}

static bool on_clear(LiveSession *session, json_t *event, Fault *fault)
{
    (void)event;
    if (!pcm_end(&session->pcm, &session->turns.held, fault)) return false;
    pcm_free(&session->pcm);
    turns_clear(&session->turns);
    events_send(&session->events, "input_audio_buffer.cleared", json_object());
    return true;
}

static bool dispatch(LiveSession *session, json_t *event, Fault *fault)
{
    static const struct {
        const char *type;
        bool (*handle)(LiveSession *session, json_t *event, Fault *fault);
    } handlers[] = {
        {"input_audio_buffer.append", on_append},         {"input_audio_buffer.commit", on_commit},
        {"input_audio_buffer.clear", on_clear},           {"session.update", on_update},
        {"transcription_session.update", on_beta_update},
    };
    const char *type = json_string_value(json_object_get(event, "type"));
    for (size_t i = 0; type && i < COUNT_OF(handlers); i++) {
        if (strcmp(type, handlers[i].type) == 0) return handlers[i].handle(session, event, fault);
    }
    return REFUSE(fault, FAULT_REQUEST, "type",
                  "type: '%.100s' is not session.update, or input_audio_buffer.append, .commit or "
                  ".clear; this server only transcribes",
                  type ? type : "");
}

static json_t *parse_event(const Buffer *message, bool is_binary, Fault *fault)
{
    size_t values = 0;
    for (const char *at = buffer_text(message); (at = strpbrk(at, ",[{")); at++) values++;
    json_t *event = NULL;
    if (is_binary) {
        error_set(&fault->error, ASR_ERROR_USAGE,
                  "an event is JSON in a text message, with its audio in base64");
    } else if (values > MOST_VALUES) {
        error_set(&fault->error, ASR_ERROR_USAGE, "the event has more than the limit of %d values",
                  MOST_VALUES);
    } else {
        event = json_parse_object(buffer_text(message), message->size, "the event", &fault->error);
    }
    if (!event) fault_classify(fault, FAULT_REQUEST, NULL);
    return event;
}

/* An event that is refused is answered, and the session goes on. */
static bool take_message(LiveSession *session, Fault *fault)
{
    Buffer message = {0};
    bool is_binary = false;
    websocket_take(session->events.websocket, &message, &is_binary);
    json_t *event = parse_event(&message, is_binary, fault);
    buffer_free(&message);
    if ((!event || !dispatch(session, event, fault)) && fault->kind != FAULT_SERVER) {
        events_send_fault(&session->events, fault,
                          json_string_value(json_object_get(event, "event_id")));
        fault->kind = FAULT_NONE;
    }
    json_decref(event);
    return !fault->kind;
}

/* ---- The loop ---- */

static bool has_input(const LiveSession *session)
{
    return pcm_has_samples(&session->pcm, session->config->format) ||
           session->events.websocket->first;
}

static bool work(LiveSession *session, Fault *fault)
{
    Turns *turns = &session->turns;
    PcmFormat *format = &session->config->format;
    bool ok = turns_advance(turns, fault);
    for (int i = 0; ok && i < MOST_IN_A_ROW && turns_are_ready(turns) && has_input(session); i++) {
        ok = (pcm_has_samples(&session->pcm, *format)
                  ? pcm_take(&session->pcm, *format, &turns->held, fault)
                  : take_message(session, fault)) &&
             turns_advance(turns, fault);
    }
    return ok;
}

/* Why the session must end, once the words that it has been given are out. */
static void find_ending(const LiveSession *session, Fault *ending)
{
    const ServerLimits *limits = &session->service->settings.limits;
    const WebSocket *websocket = session->events.websocket;
    if (session->service->draining) {
        (void)REFUSE(ending, FAULT_DRAINING, NULL, "the server is shutting down");
    } else if (websocket->is_oversized) {
        (void)REFUSE(ending, FAULT_SIZE, NULL, "a message is larger than the limit of %d MiB",
                     MOST_MESSAGE_MIB);
    } else if (turns_seconds(&session->turns) > limits->duration_seconds) {
        (void)REFUSE(ending, FAULT_DURATION, NULL,
                     "the session is longer than this server's limit of %d s",
                     limits->duration_seconds);
    } else if (client_is_late(websocket->client)) {
        (void)REFUSE(ending, FAULT_IDLE, NULL, "hardly any audio has come for %d s",
                     limits->idle_seconds);
    }
}

static bool pump(LiveSession *session, bool may_wait)
{
    const Turns *turns = &session->turns;
    return websocket_pump(session->events.websocket,
                          turns->stage == TURN_NONE ? -1 : turns->order.news,
                          may_wait ? WATCH_MILLISECONDS : 0);
}

static void finish_turn(LiveSession *session)
{
    Turns *turns = &session->turns;
    Fault fault = {0};
    bool ok = turns->stage != TURN_OPEN ||
              (pcm_end(&session->pcm, &turns->held, &fault) && turns_commit(turns, &fault));
    while (ok && turns->stage == TURN_COMMITTED)
        ok = pump(session, true) && turns_advance(turns, &fault);
}

static uint16_t close_code(FaultKind kind)
{
    if (kind == FAULT_DRAINING) return CLOSE_GOING_AWAY;
    if (kind == FAULT_SIZE) return CLOSE_TOO_BIG;
    return kind == FAULT_SERVER ? CLOSE_SERVER_ERROR : CLOSE_POLICY;
}

void session_run(Service *service, SessionConfig *config, WebSocket *websocket)
{
    LiveSession session = {service, config, .events = events_create(websocket)};
    session.id = events_make_id(&session.events, "sess");
    session.turns = (Turns){service, config, .events = &session.events};
    send_session(&session, "session.created", "transcription_session.created");
    Fault ending = {0};
    while (!ending.kind &&
           pump(&session, !turns_are_ready(&session.turns) || !has_input(&session))) {
        /* Time spent waiting for the server does not count against the client. */
        bool was_waiting = !turns_are_ready(&session.turns);
        if (!work(&session, &ending)) break;
        if (was_waiting || has_input(&session)) client_expect(websocket->client, 0);
        find_ending(&session, &ending);
    }
    if (ending.kind) {
        if (ending.kind != FAULT_SERVER) finish_turn(&session);
        events_send_fault(&session.events, &ending, NULL);
        websocket_close(websocket, close_code(ending.kind));
    }
    turns_free(&session.turns);
    pcm_free(&session.pcm);
}
