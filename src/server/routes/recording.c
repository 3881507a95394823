/* GET /editor/recording: the file that `asr edit` was given, in the ranges that a player wants. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/reply.h"

static bool matches(const char *path)
{
    return strcmp(path, "/editor/recording") == 0;
}

/* "bytes=FIRST-" or "bytes=FIRST-LAST". HTTP lets any other get the whole file. */
static bool read_range(const char *header, uint64_t size, uint64_t *first, uint64_t *end)
{
    static const char unit[] = "bytes=";
    if (!header || strncmp(header, unit, strlen(unit)) != 0) return false;
    char *rest = NULL;
    uint64_t from = strtoull(header + strlen(unit), &rest, 10), last = UINT64_MAX;
    if (*rest++ != '-') return false;
    if (*rest) last = strtoull(rest, &rest, 10);
    if (*rest || from >= size || last < from) return false;
    *first = from;
    *end = MIN(last, size - 1) + 1;
    return true;
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    const char *path = exchange->service->settings.editing->sound.path;
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        error_set_errno(&exchange->fault.error, path, "open");
        fault_classify(&exchange->fault, FAULT_FILE, NULL);
        if (descriptor >= 0) close(descriptor);
        return NULL;
    }
    uint64_t size = (uint64_t)status.st_size, first = 0, end = size;
    bool is_part = read_range(exchange_header(exchange, "Range"), size, &first, &end);
    struct MHD_Response *response =
        MHD_create_response_from_fd_at_offset64(end - first, descriptor, first);
    if (!response) close(descriptor);
    client_expect(exchange->client, end - first);
    /* A player goes by the content, and a browser shows nothing of this type as a page. */
    response = reply_with_header(response, "Content-Type", "application/octet-stream");
    response = reply_with_header(response, "Accept-Ranges", "bytes");
    if (!is_part) return response;
    char range[80];
    snprintf(range, sizeof range, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, first, end - 1, size);
    exchange->status = MHD_HTTP_PARTIAL_CONTENT;
    return reply_with_header(response, "Content-Range", range);
}

const Route recording_route = {"GET", "editor", .matches = matches, .answer = answer};
