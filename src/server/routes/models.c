/* GET /v1/models and /v1/models/ID */
#include <string.h>

#include "server/reply.h"

#define MODELS "/v1/models"

/* Programs that are written for OpenAI look for this name. */
#define ALIAS "whisper-1"

static bool matches(const char *path)
{
    return strcmp(path, MODELS) == 0 || strncmp(path, MODELS "/", strlen(MODELS "/")) == 0;
}

static json_t *describe(const Service *service, const char *id)
{
    return json_pack("{ss ss sI ss}", "id", id, "object", "model", "created",
                     (json_int_t)service->started, "owned_by", "asr");
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    const Service *service = exchange->service;
    const char *own = service->settings.model_name, *id = exchange->path + strlen(MODELS);
    if (!*id || !*++id) {
        json_t *alias = strcmp(own, ALIAS) != 0 ? describe(service, ALIAS) : NULL;
        return reply_json(exchange, json_pack("{ss s[o o*]}", "object", "list", "data",
                                              describe(service, own), alias));
    }
    bool known = strcmp(id, own) == 0 || strcmp(id, ALIAS) == 0 ||
                 REFUSE(&exchange->fault, FAULT_PATH, "model",
                        "%s: no such model; this server has %s", id, own);
    return known ? reply_json(exchange, describe(service, id)) : NULL;
}

const Route models_route = {"GET", .matches = matches, .answer = answer};
