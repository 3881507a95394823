/* A file in $TMPDIR that has no name, and so is gone with its request or with the process. */
#ifndef ASR_SERVER_UPLOAD_SPOOL_H
#define ASR_SERVER_UPLOAD_SPOOL_H

#include "server/fault.h"

/* Start from {0}. */
typedef struct {
    FILE *stream;
    char path[32]; /* that opens it */
} Spool;

bool spool_open(Spool *spool, Fault *fault);

/* The bytes can be read at once. */
bool spool_write(Spool *spool, const void *bytes, size_t size, Fault *fault);

/* Opens one for a WAV file of floats at ASR_SAMPLE_RATE, which the caller then writes. */
bool spool_open_wav(Spool *spool, int channels, Fault *fault);

/* Makes a library's error about it the client's, with `name` in place of the path. One that is not
 * about its content or the request is the server's. */
void spool_blame(const Spool *spool, const char *name, const char *field, Fault *fault);

/* Does nothing to one that is not open. */
void spool_close(Spool *spool);

#endif
