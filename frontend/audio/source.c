#include "frontend/audio/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { FILE_BLOCK = 1 << 14, PIPE_BLOCK = 1 << 16 };

void source_set_errno(Error *error, const char *action)
{
    if (errno == EINTR) {
        error_set(error, ASR_ERROR_CANCELLED, "interrupted");
    } else {
        error_set(error, ASR_ERROR_FILE, "cannot %s: %m", action);
    }
}

void source_open_pipe(Source *source, int descriptor)
{
    *source = (Source){.descriptor = descriptor, .is_pipe = true};
}

bool source_open(Source *source, const char *path, Error *error)
{
    source_open_pipe(source, strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return FAIL_SYSTEM(error, "open");
    /* Standard input may be a file of which another program has read a part. */
    source->is_pipe = !S_ISREG(status.st_mode) || lseek(source->descriptor, 0, SEEK_CUR) != 0;
    source->size = source->is_pipe ? 0 : status.st_size;
    return true;
}

static int64_t held_until(const Source *source)
{
    return source->held_from + (int64_t)source->held.size;
}

static bool wait_for_input(const Source *source, int milliseconds)
{
    return poll(&(struct pollfd){source->descriptor, POLLIN, 0}, 1, milliseconds) > 0;
}

/* Appends the result of one read to what is held. False at the end or on failure. */
static bool hold_more(Source *source)
{
    size_t before = source->held.size, size = source->is_pipe ? PIPE_BLOCK : FILE_BLOCK;
    void *room = buffer_extend(&source->held, size);
    if (!room) return FAIL_MEMORY(&source->failure);
    ssize_t got = 0;
    do {
        got = source->is_pipe ? read(source->descriptor, room, size)
                              : pread(source->descriptor, room, size, source->held_from);
    } while (got < 0 && errno == EAGAIN && wait_for_input(source, -1));
    if (got < 0) source_set_errno(&source->failure, "read");
    buffer_truncate(&source->held, before + (got > 0 ? (size_t)got : 0));
    return got > 0;
}

static bool advance_pipe(Source *source)
{
    if (source->ended || source->failure.status) return false;
    if (source->watched) {
        struct pollfd events[] = {{*source->watched, 0, 0}, {source->descriptor, POLLIN, 0}};
        while (poll(events, COUNT_OF(events), -1) < 0 && errno == EINTR) continue;
        source->abandoned |= events[0].revents != 0;
        if (source->abandoned) return false;
    }
    int64_t unwanted = source->released - source->held_from, size = (int64_t)source->held.size;
    if (unwanted > size / 2) {
        if (unwanted > size) unwanted = size;
        buffer_consume(&source->held, (size_t)unwanted);
        source->held_from += unwanted;
    }
    if (source->held.size > (size_t)SOURCE_MAX_HELD_MIB << 20) {
        return FAIL(&source->failure, ASR_ERROR_FORMAT,
                    "the header is larger than a pipe's limit of %d MiB; save it to a file first",
                    SOURCE_MAX_HELD_MIB);
    }
    source->ended = !hold_more(source);
    source->size = held_until(source);
    return !source->ended;
}

static bool hold_offset(Source *source, int64_t offset)
{
    if (source->is_pipe) {
        while (offset >= held_until(source) && advance_pipe(source)) continue;
    } else if (offset < source->held_from || offset >= held_until(source)) {
        if (offset < 0 || offset >= source->size || source->failure.status) return false;
        buffer_truncate(&source->held, 0);
        source->held_from = offset;
        hold_more(source);
    }
    return offset >= source->held_from && offset < held_until(source);
}

size_t source_read(Source *source, int64_t offset, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && hold_offset(source, offset)) {
        size_t part = (size_t)(held_until(source) - offset);
        if (part > size - done) part = size - done;
        memcpy((char *)bytes + done, source->held.data + (offset - source->held_from), part);
        done += part;
        offset += (int64_t)part;
    }
    return done;
}

const uint8_t *source_peek(Source *source, int64_t offset, size_t *size)
{
    *size = hold_offset(source, offset) ? (size_t)(held_until(source) - offset) : 0;
    return (const uint8_t *)buffer_text(&source->held) + (*size ? offset - source->held_from : 0);
}

bool source_matches(Source *source, int64_t offset, const char *text)
{
    for (char byte = 0; *text; text++) {
        if (!source_read(source, offset++, &byte, 1) || byte != *text) return false;
    }
    return true;
}

uint64_t source_integer(Source *source, int64_t offset, size_t size, bool big_endian)
{
    uint8_t bytes[8] = {0};
    source_read(source, offset, bytes, size);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

bool source_reaches(Source *source, int64_t size)
{
    if (!source->is_pipe) return size <= source->size;
    return size <= held_until(source) || hold_offset(source, size - 1);
}

bool source_ready(Source *source, int64_t offset)
{
    while (source->is_pipe && held_until(source) < offset) {
        if (!source->ended && !wait_for_input(source, 0)) return false;
        if (!advance_pipe(source)) break;
    }
    return true;
}

void source_release(Source *source, int64_t offset)
{
    if (offset > source->released) source->released = offset;
}

static bool copy_pipe(Source *source, FILE *copy, Error *error)
{
    /* Offsets keep their meaning. */
    bool ok = fseeko(copy, source->held_from, SEEK_SET) == 0;
    do {
        ok = ok &&
             fwrite(buffer_text(&source->held), 1, source->held.size, copy) == source->held.size;
        source_release(source, held_until(source));
        if (held_until(source) > (int64_t)SOURCE_MAX_SPOOLED_GIB << 30) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "larger than a pipe's limit of %d GiB; save it to a file first",
                        SOURCE_MAX_SPOOLED_GIB);
        }
    } while (ok && advance_pipe(source));
    if (!ok || fflush(copy) != 0) return FAIL_SYSTEM(error, "copy it to the temporary folder");
    return source_check(source, error);
}

bool source_spool(Source *source, Error *error)
{
    if (!source->is_pipe) return true;
    FILE *copy = file_open_scratch(error);
    if (!copy) return false;
    bool ok =
        copy_pipe(source, copy, error) &&
        (dup3(fileno(copy), source->descriptor, O_CLOEXEC) >= 0 || FAIL_SYSTEM(error, "read"));
    fclose(copy);
    source->is_pipe = !ok;
    return ok;
}

bool source_check(const Source *source, Error *error)
{
    if (source->failure.status) *error = source->failure;
    return !source->failure.status;
}

void source_close(Source *source)
{
    if (source->descriptor >= 0) close(source->descriptor);
    buffer_free(&source->held);
    source->descriptor = -1;
}
