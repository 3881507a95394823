#include "cli/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "cli/process/interrupt.h"

/* Few outputs exceed HELD_BYTES, so a killed run seldom leaves a temporary file. */
enum { HELD_BYTES = 4 << 20, PATIENCE_MILLISECONDS = 200 };

/* Standard output or error, if the path leads to it; otherwise -1. */
static int standard_descriptor(const char *path)
{
    if (strcmp(path, "-") == 0) return STDOUT_FILENO;
    struct stat named, open;
    if (stat(path, &named) != 0) return -1;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fstat(descriptor, &open) == 0 && open.st_dev == named.st_dev &&
            open.st_ino == named.st_ino) {
            return descriptor;
        }
    }
    return -1;
}

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool output_names_stream(const char *path)
{
    struct stat status;
    return standard_descriptor(path) >= 0 || begins_with(path, "/dev/fd/") ||
           begins_with(path, "/proc/self/fd/") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool output_open(Output *output, const char *path, Error *error)
{
    *output = (Output){
        .path = text_format(error, "%s", strcmp(path, "-") == 0 ? "standard output" : path),
        .is_stream = output_names_stream(path)};
    if (!output->path || !output->is_stream) return output->path != NULL;
    output->descriptor = standard_descriptor(path);
    if (output->descriptor < 0) {
        output->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
        if (output->descriptor < 0) return FAIL_ERRNO(error, path, "write");
        output->owns_descriptor = true;
    }
    output->is_terminal = isatty(output->descriptor);
    return true;
}

/* Through a symbolic link, it is the file behind it that is replaced. */
static bool open_file(NewFile *file, const char *path, Error *error)
{
    char *target = replace_resolve(path, error);
    bool ok = target && replace_check(target, error) && folder_create_parent(target, error) &&
              new_file_open(file, target, error);
    free(target);
    return ok;
}

bool output_probe_file(const char *path, Error *error)
{
    NewFile file = {0};
    bool ok = open_file(&file, path, error);
    new_file_discard(&file);
    return ok;
}

bool output_probe_folder(const char *path, Error *error)
{
    return folder_create(path, error) &&
           (access(path, W_OK | X_OK) == 0 || FAIL_ERRNO(error, path, "write"));
}

/* Call straight after a failure, while errno tells its cause. */
static bool note_failure(Output *output)
{
    output->exhausted = output->is_stream || errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return false;
}

/* A write of PIPE_BUF bytes to a ready pipe never waits, so a reader that has stalled cannot keep
 * an interrupted run alive. */
static bool write_stream(Output *output, size_t size, Error *error)
{
    for (size_t done = 0; done < size;) {
        struct pollfd stream = {.fd = output->descriptor, .events = POLLOUT};
        int ready = poll(&stream, 1, PATIENCE_MILLISECONDS);
        if (ready == 0 && interrupt_requested()) {
            return FAIL(error, ASR_ERROR_CANCELLED, "%s: nothing is reading it", output->path);
        }
        if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
        ssize_t written = write(output->descriptor, output->held.data + done,
                                size - done < PIPE_BUF ? size - done : PIPE_BUF);
        if (written < 0 && errno != EINTR && errno != EAGAIN) {
            return FAIL_ERRNO(error, output->path, "write");
        }
        if (written > 0) done += (size_t)written;
    }
    return true;
}

FILE *output_file(Output *output, Error *error)
{
    return output->file.stream || open_file(&output->file, output->path, error)
               ? output->file.stream
               : NULL;
}

static bool write_file(Output *output, size_t size, Error *error)
{
    if (!output_file(output, error)) return false;
    return fwrite(buffer_text(&output->held), 1, size, output->file.stream) == size ||
           FAIL_ERRNO(error, output->path, "write");
}

static bool release(Output *output, size_t size, Error *error)
{
    if (!(output->is_stream ? write_stream : write_file)(output, size, error)) {
        return note_failure(output);
    }
    buffer_consume(&output->held, size);
    return true;
}

bool output_write(Output *output, Buffer *text, Error *error)
{
    if (!text->size) return true;
    Buffer *held = &output->held;
    buffer_append(held, text->data, text->size);
    buffer_truncate(text, 0);
    if (!buffer_check(held, error)) return false;
    if (output->is_terminal) {
        const char *last = memrchr(held->data, '\n', held->size);
        return !last || release(output, (size_t)(last + 1 - held->data), error);
    }
    return (!output->is_stream && held->size < HELD_BYTES) || release(output, held->size, error);
}

bool output_close(Output *output, bool complete, Error *error)
{
    output->is_partial = !complete;
    if (!complete && !output->held.size && !output->file.stream) return true;
    if (!release(output, output->held.size, error)) return false;
    return output->is_stream ||
           replace_commit(&output->file, &output->is_partial, output->how, error) ||
           note_failure(output);
}

bool output_save(const char *path, Buffer *content, Replacement how, Error *error)
{
    Output output = {0};
    bool ok = buffer_check(content, error) && output_open(&output, path, error);
    output.how = how;
    ok = ok && output_write(&output, content, error) && output_close(&output, true, error);
    output_free(&output);
    return ok;
}

bool output_check_extension(const char *path, const char *known, const char *remedy, Error *error)
{
    const char *extension = path_extension(path);
    size_t length = strlen(extension);
    if (!length || output_names_stream(path)) return true;
    for (const char *at = known; *at; at += strspn(at, "|")) {
        size_t size = strcspn(at, "|");
        if (size == length && strncasecmp(at, extension, size) == 0) return true;
        at += size;
    }
    return FAIL(error, ASR_ERROR_USAGE, "--output: %s: .%s is not a format that is written; %s",
                path, extension, remedy);
}

void output_free(Output *output)
{
    if (output->owns_descriptor) close(output->descriptor);
    new_file_discard(&output->file);
    buffer_free(&output->held);
    free(output->path);
    *output = (Output){0};
}
