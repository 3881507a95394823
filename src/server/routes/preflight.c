/* OPTIONS, with which a browser asks whether a page of another site may send a request. */
#include "server/reply.h"

static struct MHD_Response *answer(ServerExchange *exchange)
{
    const char *headers = exchange_header(exchange, "Access-Control-Request-Headers");
    struct MHD_Response *response = reply_bytes(exchange, "text/plain", "", 0);
    if (headers && *headers)
        response = reply_with_header(response, "Access-Control-Allow-Headers", headers);
    response = reply_with_header(response, "Access-Control-Allow-Methods", "GET, POST");
    response = reply_with_header(response, "Access-Control-Allow-Private-Network", "true");
    return reply_with_header(response, "Access-Control-Max-Age", "600");
}

const Route preflight_route = {"OPTIONS", "preflight", .answer = answer};
