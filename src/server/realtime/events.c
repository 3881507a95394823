#include "server/realtime/events.h"

#include <inttypes.h>
#include <sys/random.h>

#include "server/shapes.h"

Events events_create(WebSocket *websocket)
{
    Events events = {.websocket = websocket};
    if (getrandom(&events.key, sizeof events.key, GRND_NONBLOCK) < 0)
        events.key = (uint64_t)time(NULL);
    return events;
}

EventId events_make_id(Events *events, const char *kind)
{
    EventId id;
    snprintf(id.text, sizeof id.text, "%s_%016" PRIx64 "%06" PRIx64, kind, events->key,
             events->count++);
    return id;
}

void events_send(Events *events, const char *type, json_t *fields)
{
    json_t *event =
        json_pack("{ss ss}", "type", type, "event_id", events_make_id(events, "event").text);
    websocket_send(events->websocket, shape_join(event, fields));
}

void events_send_fault(Events *events, const Fault *fault, const char *cause)
{
    json_t *error = shape_join(fault_describe(fault), json_pack("{ss?}", "event_id", cause));
    events_send(events, "error", json_pack("{so}", "error", error));
}
