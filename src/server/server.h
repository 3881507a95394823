/* OpenAI's audio API and a web page, on libmicrohttpd. Each connection has a thread, and one more
 * thread runs the recognisers for them all. None of these threads takes signals. */
#ifndef ASR_SERVER_SERVER_H
#define ASR_SERVER_SERVER_H

#include "server/editing.h"

typedef struct {
    int upload_mib;
    int duration_seconds;
    int requests; /* that are being uploaded or recognised */
    int idle_seconds;
    int streams; /* live sessions */
} ServerLimits;

typedef struct {
    const char *name; /* that requests give: one line of UTF-8 */
    asr_recognizer *recognizer;
} ServedModel;

/* Everything here is borrowed until server_free. */
typedef struct {
    const ServedModel *models;  /* the first is the default */
    int model_count;            /* 0 if a recogniser is to come when it is wanted */
    bool lists_models;          /* else a request may call its one model by any name */
    const asr_options *options; /* of every job, except where its request says otherwise */
    const char *prompt;         /* the one among those options, or NULL */
    const char *key;            /* not empty; NULL for none */
    const char *origins; /* whose pages may use the API, with commas between; NULL for none */
    ServerLimits limits;
    Editing *editing; /* if set, the page edits this, and only this user and root may connect */
} ServerSettings;

typedef struct Server Server;

/* Finds what a browser would never send as an origin. */
bool server_check_origins(const char *origins, Error *error);

/* Claims the address, but refuses connections until it is started. Port 0 is any free one. */
Server *server_create(const char *host, int port, Error *error);

const char *server_url(const Server *server);
bool server_is_on_loopback(const Server *server);

bool server_start(Server *server, const ServerSettings *settings, Error *error);

/* Waits for a moment or a signal, then drops clients that are too slow. Call it in a loop. It fails
 * once the recogniser has. */
bool server_tend(Server *server, Error *error);

/* Whether a request has wanted the recogniser that the server was started without. Answer once,
 * with one or with the reason why there is none; either is borrowed. */
bool server_wants_recognizer(const Server *server);
bool server_give_recognizer(Server *server, asr_recognizer *recognizer, Error *error);
void server_deny_recognizer(Server *server, const Error *reason);

/* Takes no new requests. Those that have begun go on while server_is_busy. */
void server_drain(Server *server);
bool server_is_busy(const Server *server);

/* Cuts off whatever is left. Accepts NULL. */
void server_free(Server *server);

#endif
