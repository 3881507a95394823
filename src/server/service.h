/* What all of a server's requests share. */
#ifndef ASR_SERVER_SERVICE_H
#define ASR_SERVER_SERVICE_H

#include <stdatomic.h>
#include <time.h>

#include "server/engine.h"
#include "server/metrics.h"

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
    atomic_int streams;   /* and against that on live sessions */
    Metrics metrics;
} Service;

/* The caller gives it back by counting `places` or `streams` down. */
bool service_take_place(Service *service, Fault *fault);
bool service_take_stream(Service *service, Fault *fault);

/* OpenAI's names, which stand for the default model. NULL follows the last. */
extern const char *const model_aliases[];

/* The place of the model of that name, or -1. A name is only ever compared. */
int service_find_model(const Service *service, const char *name);
void service_refuse_model(const Service *service, const char *name, FaultKind kind, Fault *fault);

/* For a request's "model", which may be NULL. The warning's message is empty unless the server's
 * one model stands in for it. */
bool service_choose_model(const Service *service, const char *name, int *model, Error *warning,
                          Fault *fault);

/* Refuses, and asks for a recogniser, while there is none. */
bool service_need_engine(Service *service, Fault *fault);

#endif
