#include "server/reply.h"

#include <stdlib.h>
#include <string.h>

#include "server/access.h"

/* The page's own files and the user's audio, and nothing else. No other site may frame it. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct MHD_Response *reply_with_header(struct MHD_Response *response, const char *name,
                                       const char *value)
{
    if (!response || MHD_add_response_header(response, name, value) == MHD_YES) return response;
    MHD_destroy_response(response);
    return NULL;
}

struct MHD_Response *reply_bytes(ServerExchange *exchange, const char *type, const char *bytes,
                                 size_t size)
{
    client_expect(exchange->client, size);
    return reply_with_header(
        MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY), "Content-Type",
        type);
}

struct MHD_Response *reply_json(ServerExchange *exchange, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(11));
    struct MHD_Response *response =
        text ? reply_bytes(exchange, "application/json", text, strlen(text)) : NULL;
    free(text);
    json_decref(value);
    return response;
}

struct MHD_Response *reply_fault(ServerExchange *exchange)
{
    struct MHD_Response *response =
        reply_json(exchange, json_pack("{so}", "error", fault_describe(&exchange->fault)));
    switch (exchange->fault.kind) {
    case FAULT_KEY:
        return reply_with_header(response, "WWW-Authenticate", "Bearer");
    case FAULT_METHOD:
        return reply_with_header(response, "Allow", exchange->route->method);
    case FAULT_UPGRADE:
        response = reply_with_header(response, "Sec-WebSocket-Version", "13");
        return reply_with_header(response, "Upgrade", "websocket");
    case FAULT_BUSY:
        return reply_with_header(response, "Retry-After", "1");
    default:
        return response;
    }
}

enum MHD_Result reply_send(ServerExchange *exchange, unsigned status, struct MHD_Response *response)
{
    response = reply_with_header(response, "Content-Security-Policy", POLICY);
    response = reply_with_header(response, "X-Content-Type-Options", "nosniff");
    response = reply_with_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    response = reply_with_header(response, "Cache-Control", "no-store");
    if (exchange->service->settings.origins)
        response = reply_with_header(response, "Vary", "Origin");
    const char *origin = access_allowed_origin(exchange);
    if (origin) {
        response = reply_with_header(response, "Access-Control-Allow-Origin", origin);
        response = reply_with_header(response, "Access-Control-Expose-Headers",
                                     "Asr-Notice, Asr-Warning, Retry-After");
    }
    if (!response) return MHD_NO;
    metrics_count_answer(&exchange->service->metrics,
                         exchange->route ? exchange->route->name : "other", status);
    enum MHD_Result result = MHD_queue_response(exchange->connection, status, response);
    MHD_destroy_response(response);
    return result;
}
