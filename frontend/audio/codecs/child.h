/* A program that reads a source and whose output is another. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_CHILD_H
#define ASR_FRONTEND_AUDIO_CODECS_CHILD_H

#include <pthread.h>
#include <sys/types.h>

#include "frontend/audio/part.h"

/* A file becomes its standard input as it is. Of a pipe it gets one part, from `start`. */
typedef struct {
    Source *source;
    AudioPart *part;
    int64_t start;
    bool is_trial; /* the pipe's bytes stay held for another child, so it gets only the first */
} ChildInput;

#define CHILD_TRIAL_MIB 48

/* Must not move while it runs. */
typedef struct {
    ChildInput input; /* zeroed unless it has been started */
    Source output;
    Source notes;    /* what it writes to descriptor 3 */
    FILE *log;       /* its standard error, in a temporary file */
    pid_t process;   /* 0 once it is reaped */
    bool missing;    /* the program is not installed */
    int feed;        /* the socket through which `feeder` passes a pipe on */
    bool has_feeder; /* which owns `input` until it is joined */
    pthread_t feeder;
} Child;

/* Looks for arguments[0] in PATH, with no shell. Call child_stop even if this fails. */
bool child_start(Child *child, const char *const *arguments, ChildInput input, Error *error);

/* For when the output has ended. `status` is the exit status, or 128 + a signal. */
bool child_wait(Child *child, int *status, Error *error);

/* Kills it if it still runs. Does nothing to a zeroed or stopped Child. */
void child_stop(Child *child);

#endif
