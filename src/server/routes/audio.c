/* POST /v1/audio/transcriptions, /v1/audio/translations and /v1/audio/alignments */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/clock.h"
#include "server/reply.h"
#include "server/upload/upload.h"

/* Proxies close a stream that stays silent for long. */
enum { HEARTBEAT_SECONDS = 15, EVENT_BLOCK = 1 << 14 };

static const char *const paths[] = {
    [ERRAND_TRANSCRIBE] = "/v1/audio/transcriptions",
    [ERRAND_TRANSLATE] = "/v1/audio/translations",
    [ERRAND_ALIGN] = "/v1/audio/alignments",
};

static size_t find_errand(const char *path)
{
    size_t errand = 0;
    while (errand < COUNT_OF(paths) && strcmp(path, paths[errand]) != 0) errand++;
    return errand;
}

static bool matches(const char *path)
{
    return find_errand(path) < COUNT_OF(paths);
}

static bool begin(ServerExchange *exchange)
{
    Fault *fault = &exchange->fault;
    if (!service_need_engine(exchange->service, fault)) return false;
    Upload *upload = exchange->state = malloc(sizeof *upload);
    if (!upload) return REFUSE_MEMORY(fault);
    *upload = (Upload){exchange->service, exchange->client, .fault = fault};
    upload->has_place =
        form_begin(&upload->form, exchange_header(exchange, "Content-Type"), fault) &&
        service_take_place(exchange->service, fault);
    return upload->has_place;
}

static bool receive(ServerExchange *exchange, const char *bytes, size_t size)
{
    Upload *upload = exchange->state;
    return form_receive(&upload->form, bytes, size);
}

/* False if the client has left. */
static bool await_events(Upload *upload)
{
    Buffer *unsent = &upload->answer.out;
    double end = clock_seconds() + HEARTBEAT_SECONDS;
    while (!unsent->size && !unsent->failed && upload->news.stage != ORDER_DONE) {
        int left = (int)(1000 * (end - clock_seconds()));
        if (left <= 0) {
            buffer_append_text(unsent, ": working\n\n");
        } else if (!upload_advance(upload, left)) {
            if (!upload->fault->kind) return false;
            answer_add_fault(&upload->answer, upload->fault);
        }
    }
    return !unsent->failed;
}

static ssize_t read_events(void *user, uint64_t position, char *bytes, size_t most)
{
    (void)position;
    Upload *upload = user;
    Buffer *unsent = &upload->answer.out;
    if (!await_events(upload)) return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = MIN(most, unsent->size);
    client_expect(upload->client, size);
    if (!size) return MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(bytes, unsent->data, size);
    buffer_consume(unsent, size);
    return (ssize_t)size;
}

static struct MHD_Response *reply_events(Upload *upload, const char *type)
{
    client_expect(upload->client, 0);
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, EVENT_BLOCK, read_events, upload, NULL);
    /* Otherwise nginx would hold the events back. */
    response = reply_with_header(response, "X-Accel-Buffering", "no");
    return reply_with_header(response, "Content-Type", type);
}

/* Some clients refuse a header that is not ASCII. */
static struct MHD_Response *with_remark(struct MHD_Response *response, const char *name,
                                        Buffer *line)
{
    for (size_t i = 0; i < line->size; i++) {
        if ((unsigned char)line->data[i] > '~') line->data[i] = '?';
    }
    return line->size ? reply_with_header(response, name, line->data) : response;
}

/* Even a stream waits until its job has begun, so that a bad request gets its status. */
static struct MHD_Response *answer(ServerExchange *exchange)
{
    Upload *upload = exchange->state;
    const Answer *made = &upload->answer;
    if (!form_end(&upload->form) || !upload_start(upload, (Errand)find_errand(exchange->path)))
        return NULL;
    while (upload->news.stage < (made->shape.stream ? ORDER_RUNNING : ORDER_DONE)) {
        if (!upload_advance(upload, -1)) return NULL;
    }
    const char *type = shape_content_type(&made->shape);
    struct MHD_Response *response =
        made->shape.stream ? reply_events(upload, type)
                           : reply_bytes(exchange, type, buffer_text(&made->out), made->out.size);
    response = with_remark(response, "Asr-Notice", &upload->notice);
    return with_remark(response, "Asr-Warning", &upload->warning);
}

static void end(ServerExchange *exchange)
{
    upload_free(exchange->state);
    free(exchange->state);
}

const Route audio_route = {
    "POST",           "audio",   .matches = matches, .begin = begin, .receive = receive,
    .answer = answer, .end = end};
