/* The bytes of a file or a pipe, by offset. A pipe's bytes are held until they are released, so a
 * header can be read more than once. Errors leave the file's name to the caller. */
#ifndef ASR_FRONTEND_AUDIO_SOURCE_H
#define ASR_FRONTEND_AUDIO_SOURCE_H

#include "base/buffer.h"

#define SOURCE_MAX_HELD_MIB 64
#define SOURCE_MAX_SPOOLED_GIB 64

typedef struct {
    int descriptor;
    bool is_pipe, ended;
    int64_t size; /* of a file, or of what a pipe has given */
    Buffer held;  /* a file's last block, or what a pipe has given and may be asked for again */
    int64_t held_from, released;
    /* A thread that reads a pipe for a child gives up its wait when this socket is shut down. Reads
     * then fall short, and set `abandoned`, but nothing is lost. */
    const int *watched;
    bool abandoned;
    Error failure; /* the first; callbacks of decoding libraries have no way to return it */
} Source;

/* "-" is standard input. Call source_close even if it fails. */
bool source_open(Source *source, const char *path, Error *error);

/* Takes over the descriptor. */
void source_open_pipe(Source *source, int descriptor);

/* Reads fewer than `size` bytes only at the end or after a failure. */
size_t source_read(Source *source, int64_t offset, void *bytes, size_t size);

/* The bytes at `offset` that are at hand, until the next call of any kind. There is at least one,
 * except at the end or after a failure. */
const uint8_t *source_peek(Source *source, int64_t offset, size_t *size);

/* Whether the bytes at `offset` are those of `text`. */
bool source_matches(Source *source, int64_t offset, const char *text);

/* An unsigned integer of up to 8 bytes; 0 beyond the end. */
uint64_t source_integer(Source *source, int64_t offset, size_t size, bool big_endian);

/* Whether there are at least `size` bytes in all. */
bool source_reaches(Source *source, int64_t size);

/* Whether reading up to `offset` would return at once. Never waits. */
bool source_ready(Source *source, int64_t offset);

/* Promises that nothing before `offset` will be read again. */
void source_release(Source *source, int64_t offset);

/* Turns a pipe into a file by copying it to a temporary one. Does nothing to a file. */
bool source_spool(Source *source, Error *error);

/* Fails if any read has. */
bool source_check(const Source *source, Error *error);
void source_close(Source *source);

/* Reports a failed system call from errno, with EINTR as ASR_ERROR_CANCELLED. */
void source_set_errno(Error *error, const char *action);
#define FAIL_SYSTEM(error, action) (source_set_errno(error, action), false)

#endif
