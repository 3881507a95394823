/* What all of a server's requests share. */
#ifndef ASR_SERVER_SERVICE_H
#define ASR_SERVER_SERVICE_H

#include <stdatomic.h>
#include <time.h>

#include "server/engine.h"
#include "server/server.h"

typedef struct {
    ServerSettings settings;
    Engine *_Atomic engine; /* NULL until there is a recogniser */
    atomic_bool wants_recognizer;
    const Error *_Atomic lack_of_recognizer;
    bool on_loopback;
    time_t started;
    atomic_bool draining;
    atomic_int exchanges; /* requests of any kind that are not yet answered in full */
    atomic_int places;    /* those that count against the limit on requests */
} Service;

/* The caller gives it back by counting `places` down. */
bool service_take_place(Service *service, Fault *fault);

/* Refuses, and asks for a recogniser, while there is none. */
bool service_need_engine(Service *service, Fault *fault);

#endif
