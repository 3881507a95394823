/* Why a request fails, in the terms of OpenAI's errors. */
#ifndef ASR_SERVER_FAULT_H
#define ASR_SERVER_FAULT_H

#include "base/json.h"

typedef enum {
    FAULT_NONE,
    FAULT_REQUEST,
    FAULT_AUDIO,
    FAULT_KEY,
    FAULT_ORIGIN,
    FAULT_PATH,
    FAULT_MODEL,
    FAULT_METHOD,
    FAULT_UPGRADE,
    FAULT_EMPTY_COMMIT,
    FAULT_IDLE,
    FAULT_SIZE,
    FAULT_DURATION,
    FAULT_BUSY,
    FAULT_SERVER,
    FAULT_FILE, /* of `asr edit`, whose client may know the cause */
    FAULT_DRAINING,
} FaultKind;

typedef struct {
    FaultKind kind;
    const char *field; /* the one to blame, as a lasting string; or NULL */
    Error error;
} Fault;

/* For a message that is already in `fault->error`. That of a FAULT_SERVER may name the server's
 * files, so it goes to standard error and the client gets another. */
void fault_classify(Fault *fault, FaultKind kind, const char *field);

/* Macros, so that the static analyser sees the false. */
#define BLAME(fault, kind, field) (fault_classify(fault, kind, field), false)
#define REFUSE(fault, kind, field, ...)                                                            \
    (error_set(&(fault)->error, ASR_ERROR_USAGE, __VA_ARGS__), BLAME(fault, kind, field))
#define REFUSE_MEMORY(fault) REFUSE(fault, FAULT_SERVER, NULL, "out of memory")

/* For an error of the library's about options, which is the request's if it is wrong usage. */
#define BLAME_OPTION(fault, field)                                                                 \
    BLAME(fault, (fault)->error.status == ASR_ERROR_USAGE ? FAULT_REQUEST : FAULT_SERVER, field)

/* As asr_options_set, for a value that came in `field`. */
bool fault_set_option(Fault *fault, const char *field, asr_options *options, const char *name,
                      const char *value);

unsigned fault_status(const Fault *fault);

/* The value of an answer's "error". NULL if memory ran out. */
json_t *fault_describe(const Fault *fault);

#endif
