#include "server/exchange.h"

#include <stdlib.h>
#include <string.h>

#include "server/access.h"
#include "server/reply.h"

static const Route *const serving_routes[] = {
    &audio_route, &realtime_route, &health_route, &models_route, &metrics_route,
    &page_route,  &setup_route,    &export_route, &sound_route,  NULL};
static const Route *const editing_routes[] = {&audio_route,  &page_route,      &setup_route,
                                              &export_route, &sound_route,     &transcript_route,
                                              &change_route, &recording_route, NULL};

const char *exchange_header(const ServerExchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_argument(const ServerExchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

static bool find_route(ServerExchange *exchange, const char *method)
{
    const Route *const *route =
        exchange->service->settings.editing ? editing_routes : serving_routes;
    while (*route && !(*route)->matches(exchange->path)) route++;
    exchange->route = *route;
    if (!*route) {
        return REFUSE(&exchange->fault, FAULT_PATH, NULL,
                      "%s: no such path; recordings go to /v1/audio/transcriptions",
                      exchange->path);
    }
    if (strcmp(method, "OPTIONS") == 0 && exchange_header(exchange, "Origin"))
        exchange->route = &preflight_route;
    bool is_head = strcmp(method, "HEAD") == 0 && *route != &realtime_route;
    return strcmp(is_head ? "GET" : method, exchange->route->method) == 0 ||
           REFUSE(&exchange->fault, FAULT_METHOD, NULL, "%s takes %s, not %s", exchange->path,
                  (*route)->method, method);
}

static bool fits(const ServerExchange *exchange, uint64_t size)
{
    return size <= (uint64_t)exchange->service->settings.limits.upload_mib << 20;
}

static bool check_size(ServerExchange *exchange, uint64_t size)
{
    return fits(exchange, size) || REFUSE(&exchange->fault, FAULT_SIZE, "file",
                                          "the upload is larger than this server's limit of %d MiB",
                                          exchange->service->settings.limits.upload_mib);
}

static bool begin(ServerExchange *exchange, const char *method)
{
    if (exchange->service->draining)
        return REFUSE(&exchange->fault, FAULT_DRAINING, NULL, "the server is shutting down");
    const char *length = exchange_header(exchange, "Content-Length");
    return find_route(exchange, method) && access_check(exchange) &&
           check_size(exchange, length ? strtoull(length, NULL, 10) : 0) &&
           (!exchange->route->begin || exchange->route->begin(exchange));
}

static void end_route(ServerExchange *exchange)
{
    if (exchange->state) exchange->route->end(exchange);
    exchange->state = NULL;
}

/* libmicrohttpd cannot answer in the middle of a body, so after a fault the rest is dropped. One
 * that has no end earns no more time, and is cut off. */
static void receive(ServerExchange *exchange, const char *bytes, size_t size)
{
    const Route *route = exchange->route;
    exchange->received += size;
    if (fits(exchange, exchange->received)) client_credit(exchange->client, size);
    if (exchange->fault.kind) return;
    if (!check_size(exchange, exchange->received) ||
        (route->receive && !route->receive(exchange, bytes, size)))
        end_route(exchange);
}

static enum MHD_Result refuse(ServerExchange *exchange)
{
    end_route(exchange);
    return reply_send(exchange, fault_status(&exchange->fault), reply_fault(exchange));
}

static enum MHD_Result answer(ServerExchange *exchange)
{
    struct MHD_Response *response = exchange->fault.kind ? NULL : exchange->route->answer(exchange);
    if (exchange->fault.kind) return refuse(exchange);
    return reply_send(exchange, exchange->status, response);
}

enum MHD_Result exchange_advance(void *user, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *bytes,
                                 size_t *size, void **context)
{
    (void)version;
    ServerExchange *exchange = *context;
    if (exchange && !*size) return answer(exchange);
    if (exchange) {
        receive(exchange, bytes, *size);
        *size = 0;
        return MHD_YES;
    }
    Client *client = client_of(connection);
    exchange = *context = client ? malloc(sizeof *exchange) : NULL;
    if (!exchange) return MHD_NO;
    *exchange = (ServerExchange){user, connection, client, .path = path, .status = MHD_HTTP_OK};
    exchange->service->exchanges++;
    client_expect(client, 0);
    exchange->answered_early = !begin(exchange, method);
    return exchange->answered_early ? refuse(exchange) : MHD_YES;
}

void exchange_end(void *user, struct MHD_Connection *connection, void **context,
                  enum MHD_RequestTerminationCode reason)
{
    (void)user, (void)connection;
    ServerExchange *exchange = *context;
    if (!exchange) return;
    end_route(exchange);
    client_expect(exchange->client, 0);
    if (exchange->answered_early && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        client_linger(exchange->client);
    exchange->service->exchanges--;
    free(exchange);
    *context = NULL;
}
