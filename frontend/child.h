/* A program that reads a source and whose output is another. */
#ifndef ASR_FRONTEND_CHILD_H
#define ASR_FRONTEND_CHILD_H

#include <pthread.h>
#include <sys/types.h>

#include "frontend/source.h"

/* Must not move while it runs. */
typedef struct {
    Source *input; /* NULL unless it has been started */
    Source output;
    FILE *log;       /* its standard error, in a temporary file */
    pid_t process;   /* 0 once it is reaped */
    bool missing;    /* the program is not installed */
    int feed;        /* the socket through which `feeder` passes a pipe on */
    bool has_feeder; /* which owns `input` until it is joined */
    pthread_t feeder;
} Child;

/* Looks for arguments[0] in PATH, with no shell. A file becomes its standard input as it is. Call
 * child_stop even if this fails. */
bool child_start(Child *child, const char *const *arguments, Source *input, Error *error);

/* For when the output has ended. `status` is the exit status, or 128 + a signal. */
bool child_wait(Child *child, int *status, Error *error);

/* Kills it if it still runs. Does nothing to a zeroed or stopped Child. */
void child_stop(Child *child);

#endif
