/* One request and its answer, from the headers to the last byte, on the connection's thread. */
#ifndef ASR_SERVER_EXCHANGE_H
#define ASR_SERVER_EXCHANGE_H

#include "server/clients.h"
#include "server/service.h"

typedef struct ServerExchange ServerExchange;

/* Where a function fails, it sets the exchange's fault. Only `answer` is required. */
typedef struct {
    const char *method;
    const char *name; /* in the metrics */
    bool is_public;
    bool (*matches)(const char *path);
    bool (*begin)(ServerExchange *exchange); /* after the headers */
    bool (*receive)(ServerExchange *exchange, const char *bytes, size_t size);
    struct MHD_Response *(*answer)(ServerExchange *exchange); /* after the body */
    void (*end)(
        ServerExchange *exchange); /* if there is a `state`: after a fault, or the last byte */
} Route;

extern const Route audio_route, health_route, models_route, page_route;
extern const Route realtime_route, metrics_route, preflight_route;
extern const Route setup_route, export_route, sound_route;
extern const Route transcript_route, change_route, recording_route; /* for `asr edit` */

struct ServerExchange {
    Service *service;
    struct MHD_Connection *connection;
    Client *client;
    const char *path;
    const Route *route;
    void *state; /* the route's */
    Fault fault;
    uint64_t received; /* bytes of the body */
    bool answered_early;
    unsigned status; /* of an answer that is no fault */
};

/* NULL if the request has none of that name. */
const char *exchange_header(const ServerExchange *exchange, const char *name);
const char *exchange_argument(const ServerExchange *exchange, const char *name);

/* An MHD_AccessHandlerCallback, whose `user` is the Service. */
enum MHD_Result exchange_advance(void *user, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes,
                                 size_t *size, void **context);

/* An MHD_RequestCompletedCallback. */
void exchange_end(void *user, struct MHD_Connection *connection, void **context,
                  enum MHD_RequestTerminationCode reason);

#endif
