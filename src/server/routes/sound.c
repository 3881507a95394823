/* POST /editor/levels and /editor/samples?start=S&end=S, as src/edit/sound.h describes them. They
 * are of the recording that `asr edit` was given, or else of the form's file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/reply.h"
#include "server/upload/form.h"

#define LEVELS "/editor/levels"

enum { SOUND_BLOCK = 1 << 16 };

typedef struct {
    bool has_place;
    Form form;
    SoundStream *sound;
    Buffer bytes;
    size_t sent;
    Editing *keeper; /* of the levels, once they are whole; then `bytes` holds them all */
} SoundRequest;

static bool matches(const char *path)
{
    return strcmp(path, LEVELS) == 0 || strcmp(path, "/editor/samples") == 0;
}

static bool begin(ServerExchange *exchange)
{
    SoundRequest *request = exchange->state = calloc(1, sizeof *request);
    if (!request) return REFUSE_MEMORY(&exchange->fault);
    if (exchange->service->settings.editing) return true;
    request->has_place =
        form_begin(&request->form, exchange_header(exchange, "Content-Type"), &exchange->fault) &&
        service_take_place(exchange->service, &exchange->fault);
    return request->has_place;
}

static bool receive(ServerExchange *exchange, const char *bytes, size_t size)
{
    SoundRequest *request = exchange->state;
    return !request->has_place || form_receive(&request->form, bytes, size);
}

static void keep_levels(SoundRequest *request)
{
    pthread_mutex_lock(&request->keeper->lock);
    buffer_free(&request->keeper->levels);
    request->keeper->levels = request->bytes;
    pthread_mutex_unlock(&request->keeper->lock);
    request->bytes = (Buffer){0};
}

static ssize_t read_bytes(void *user, uint64_t position, char *bytes, size_t most)
{
    (void)position;
    ServerExchange *exchange = user;
    SoundRequest *request = exchange->state;
    if (request->sent == request->bytes.size) {
        if (!request->keeper) buffer_truncate(&request->bytes, request->sent = 0);
        bool has_more = sound_read(request->sound, &request->bytes);
        if (request->bytes.failed) return MHD_CONTENT_READER_END_WITH_ERROR;
        if (!has_more && request->keeper) keep_levels(request);
        if (!has_more) return MHD_CONTENT_READER_END_OF_STREAM;
    }
    size_t size = MIN(most, request->bytes.size - request->sent);
    memcpy(bytes, request->bytes.data + request->sent, size);
    request->sent += size;
    client_expect(exchange->client, size);
    return (ssize_t)size;
}

static struct MHD_Response *reply_kept_levels(ServerExchange *exchange, Editing *editing)
{
    pthread_mutex_lock(&editing->lock);
    const Buffer *levels = &editing->levels;
    struct MHD_Response *response =
        levels->size ? reply_bytes(exchange, "application/octet-stream", levels->data, levels->size)
                     : NULL;
    pthread_mutex_unlock(&editing->lock);
    return response;
}

static double read_seconds(const ServerExchange *exchange, const char *name, double otherwise)
{
    const char *text = exchange_argument(exchange, name);
    double seconds = text ? strtod(text, NULL) : otherwise;
    return fmin(fmax(seconds, 0), exchange->service->settings.limits.duration_seconds);
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    SoundRequest *request = exchange->state;
    Editing *editing = exchange->service->settings.editing;
    if (!editing && !form_end(&request->form)) return NULL;
    SoundWish wish = editing ? editing->sound : (SoundWish){.path = request->form.spool.path};
    wish.as_levels = strcmp(exchange->path, LEVELS) == 0;
    wish.start = wish.as_levels ? 0 : read_seconds(exchange, "start", 0);
    wish.end = wish.as_levels ? exchange->service->settings.limits.duration_seconds
                              : read_seconds(exchange, "end", INFINITY);
    request->keeper = wish.as_levels ? editing : NULL;
    struct MHD_Response *response = request->keeper ? reply_kept_levels(exchange, editing) : NULL;
    if (response) return response;
    Fault *fault = &exchange->fault;
    request->sound = sound_open(wish, &fault->error);
    if (!request->sound) {
        /* The message begins with a path, which is the client's business only if it is its own. */
        if (!editing) error_set(&fault->error, ASR_ERROR_FORMAT, "the file is not audio");
        fault_classify(fault, FAULT_AUDIO, "file");
        return NULL;
    }
    response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, SOUND_BLOCK, read_bytes,
                                                 exchange, NULL);
    return reply_with_header(response, "Content-Type", "application/octet-stream");
}

static void end(ServerExchange *exchange)
{
    SoundRequest *request = exchange->state;
    sound_close(request->sound);
    form_free(&request->form);
    buffer_free(&request->bytes);
    if (request->has_place) exchange->service->places--;
    free(request);
}

const Route sound_route = {"POST",         "editor",           .matches = matches,
                           .begin = begin, .receive = receive, .answer = answer,
                           .end = end};
