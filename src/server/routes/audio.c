/* POST /v1/audio/transcriptions and /v1/audio/translations */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/fields.h"
#include "server/reply.h"

#define TRANSLATIONS "/v1/audio/translations"

/* Proxies close a stream that stays silent for long. */
enum { HEARTBEAT_MILLISECONDS = 15000, EVENT_BLOCK = 1 << 14 };

typedef struct {
    bool has_place, is_submitted;
    Form form;
    asr_options *options;
    Order order;
    OrderStage stage;
    Buffer unsent;
} Upload;

static bool matches(const char *path)
{
    return strcmp(path, "/v1/audio/transcriptions") == 0 || strcmp(path, TRANSLATIONS) == 0;
}

static bool begin(ServerExchange *exchange)
{
    if (!service_need_engine(exchange->service, &exchange->fault)) return false;
    Upload *upload = exchange->state = calloc(1, sizeof *upload);
    if (!upload) return REFUSE_MEMORY(&exchange->fault);
    upload->has_place = form_begin(&upload->form, exchange->connection, &exchange->fault) &&
                        service_take_place(exchange->service, &exchange->fault);
    return upload->has_place;
}

static bool receive(ServerExchange *exchange, const char *bytes, size_t size)
{
    Upload *upload = exchange->state;
    return form_receive(&upload->form, bytes, size);
}

/* Frees all but the unsent answer and its notice, so that a slow reader holds no place and no file.
 */
static void release(ServerExchange *exchange)
{
    Upload *upload = exchange->state;
    if (upload->is_submitted) engine_withdraw(exchange->service->engine, &upload->order);
    answer_free(&upload->order.answer);
    asr_options_free(upload->options);
    form_free(&upload->form);
    if (upload->has_place) exchange->service->places--;
    Upload rest = {.stage = ORDER_DONE, .unsent = upload->unsent};
    memcpy(rest.order.notice, upload->order.notice, sizeof rest.order.notice);
    *upload = rest;
}

static bool submit(ServerExchange *exchange, ResponseShape *shape)
{
    Upload *upload = exchange->state;
    Fault *fault = &exchange->fault;
    if (!form_end(&upload->form)) return false;
    if (asr_options_copy(exchange->service->settings.options, &upload->options, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    bool translate = strcmp(exchange->path, TRANSLATIONS) == 0;
    if (!fields_apply(&upload->form, translate, shape, upload->options, fault)) return false;
    const char *name = buffer_text(&upload->form.file_name);
    upload->order = (Order){upload->options, upload->form.path, name,
                            .answer = answer_create(*shape, name, &upload->form.known)};
    upload->is_submitted = engine_submit(exchange->service->engine, &upload->order, fault);
    return upload->is_submitted;
}

/* Waits for news of the order. False if the client has left. */
static bool follow(ServerExchange *exchange, int milliseconds)
{
    Upload *upload = exchange->state;
    if (!client_wait(exchange->client, upload->order.news, milliseconds)) return false;
    upload->stage = engine_collect(exchange->service->engine, &upload->order, &upload->unsent,
                                   &exchange->fault);
    if (upload->stage == ORDER_DONE) release(exchange);
    return true;
}

static ssize_t read_events(void *user, uint64_t position, char *bytes, size_t most)
{
    (void)position;
    ServerExchange *exchange = user;
    Upload *upload = exchange->state;
    Buffer *unsent = &upload->unsent;
    if (!unsent->size) {
        if (upload->stage == ORDER_DONE) return MHD_CONTENT_READER_END_OF_STREAM;
        if (!follow(exchange, HEARTBEAT_MILLISECONDS)) return MHD_CONTENT_READER_END_WITH_ERROR;
        if (exchange->fault.kind) answer_append_fault(unsent, &exchange->fault);
        if (!unsent->size) buffer_append_text(unsent, ": working\n\n");
    }
    if (unsent->failed) return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = MIN(most, unsent->size);
    memcpy(bytes, unsent->data, size);
    buffer_consume(unsent, size);
    client_expect(exchange->client, size);
    return (ssize_t)size;
}

static struct MHD_Response *reply_events(ServerExchange *exchange, const char *type)
{
    struct MHD_Response *response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, EVENT_BLOCK,
                                                                      read_events, exchange, NULL);
    /* Otherwise nginx would hold the events back. */
    response = reply_with_header(response, "X-Accel-Buffering", "no");
    return reply_with_header(response, "Content-Type", type);
}

/* Even a stream waits until the recording has been opened, so that a bad one gets its status. */
static struct MHD_Response *answer(ServerExchange *exchange)
{
    Upload *upload = exchange->state;
    ResponseShape shape;
    if (!submit(exchange, &shape)) return NULL;
    while (upload->stage < (shape.stream ? ORDER_RUNNING : ORDER_DONE)) {
        if (!follow(exchange, -1)) return NULL;
    }
    if (exchange->fault.kind || upload->unsent.failed) return NULL;
    const char *type = shape_content_type(&shape);
    struct MHD_Response *response =
        shape.stream
            ? reply_events(exchange, type)
            : reply_bytes(exchange, type, buffer_text(&upload->unsent), upload->unsent.size);
    const char *notice = upload->order.notice;
    return *notice ? reply_with_header(response, "Asr-Notice", notice) : response;
}

static void end(ServerExchange *exchange)
{
    Upload *upload = exchange->state;
    release(exchange);
    buffer_free(&upload->unsent);
    free(upload);
}

const Route audio_route = {"POST",           .matches = matches, .begin = begin, .receive = receive,
                           .answer = answer, .end = end};
