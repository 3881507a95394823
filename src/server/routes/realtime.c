/* GET /v1/realtime, which becomes a WebSocket. */
#include <stdlib.h>
#include <string.h>

#include "server/realtime/session.h"
#include "server/reply.h"

static bool matches(const char *path)
{
    return strcmp(path, "/v1/realtime") == 0;
}

static bool begin(ServerExchange *exchange)
{
    const char *intent = exchange_argument(exchange, "intent");
    if ((intent && strcmp(intent, "transcription") != 0) || exchange_argument(exchange, "call_id"))
        return REFUSE(&exchange->fault, FAULT_REQUEST, "intent", "this server only transcribes");
    if (!websocket_check_request(exchange) ||
        !service_take_stream(exchange->service, &exchange->fault))
        return false;
    exchange->state = calloc(1, sizeof(SessionConfig));
    if (!exchange->state) exchange->service->streams--;
    return exchange->state || REFUSE_MEMORY(&exchange->fault);
}

static void end(ServerExchange *exchange)
{
    session_config_free(exchange->state);
    free(exchange->state);
    exchange->state = NULL;
    exchange->service->streams--;
}

/* The connection has a thread of its own, so this may take as long as the session. */
static void converse(void *user, struct MHD_Connection *connection, void *context,
                     const char *early, size_t early_size, MHD_socket socket,
                     struct MHD_UpgradeResponseHandle *upgrade)
{
    (void)connection, (void)context;
    ServerExchange *exchange = user;
    WebSocket websocket;
    if (websocket_open(&websocket, socket, exchange->client, early, early_size))
        session_run(exchange->service, exchange->state, &websocket);
    end(exchange);
    websocket_finish(&websocket);
    MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    SessionConfig *config = exchange->state;
    const char *beta = exchange_header(exchange, "OpenAI-Beta");
    config->is_beta = (beta && strstr(beta, "realtime=v1")) ||
                      websocket_offers(exchange, "openai-beta.realtime-v1");
    client_hold(exchange->client);
    if (!session_config_init(config, exchange->service, exchange_argument(exchange, "model"),
                             &exchange->fault))
        return NULL;
    client_expect(exchange->client, 0);
    exchange->status = MHD_HTTP_SWITCHING_PROTOCOLS;
    return websocket_accept(exchange, "realtime", converse);
}

const Route realtime_route = {"GET",          "realtime",       .matches = matches,
                              .begin = begin, .answer = answer, .end = end};
