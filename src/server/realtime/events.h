/* What the server says in a live session. */
#ifndef ASR_SERVER_REALTIME_EVENTS_H
#define ASR_SERVER_REALTIME_EVENTS_H

#include "server/realtime/websocket.h"

typedef struct {
    WebSocket *websocket;
    uint64_t key; /* random, so that ids differ between sessions */
    uint64_t count;
} Events;

typedef struct {
    char text[48];
} EventId;

Events events_create(WebSocket *websocket);

/* A new one, that begins with "sess", "item" or "event". */
EventId events_make_id(Events *events, const char *kind);

/* Takes over the fields, which are NULL if memory ran out. */
void events_send(Events *events, const char *type, json_t *fields);

/* `cause` is the id of the client's event, or NULL. */
void events_send_fault(Events *events, const Fault *fault, const char *cause);

#endif
