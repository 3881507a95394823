/* GET /health */
#include <string.h>

#include "server/reply.h"

static bool matches(const char *path)
{
    return strcmp(path, "/health") == 0;
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    int requests = exchange->service->places;
    return reply_json(exchange, json_pack("{ss si}", "status", "ok", "requests", requests));
}

const Route health_route = {"GET", "health", .is_public = true, .matches = matches,
                            .answer = answer};
