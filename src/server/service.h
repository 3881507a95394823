/* What all of a server's requests share. */
#ifndef ASR_SERVER_SERVICE_H
#define ASR_SERVER_SERVICE_H

#include <stdatomic.h>
#include <time.h>

#include "server/engine.h"
#include "server/server.h"

typedef struct {
    ServerSettings settings;
    Engine *engine;
    bool on_loopback;
    time_t started;
    atomic_bool draining;
    atomic_int exchanges; /* requests of any kind that are not yet answered in full */
    atomic_int places;    /* those that count against the limit on requests */
} Service;

#endif
