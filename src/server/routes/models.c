/* GET /v1/models and /v1/models/ID */
#include <string.h>

#include "server/reply.h"

#define MODELS "/v1/models"

static bool matches(const char *path)
{
    return strcmp(path, MODELS) == 0 || strncmp(path, MODELS "/", strlen(MODELS "/")) == 0;
}

static json_t *describe(const Service *service, const char *id)
{
    return json_pack("{ss ss sI ss}", "id", id, "object", "model", "created",
                     (json_int_t)service->started, "owned_by", "asr");
}

static json_t *describe_all(const Service *service)
{
    const ServerSettings *settings = &service->settings;
    json_t *list = json_array();
    for (int i = 0; i < settings->model_count; i++)
        json_array_append_new(list, describe(service, settings->models[i].name));
    for (const char *const *alias = model_aliases; *alias; alias++) {
        bool is_taken = false;
        for (int i = 0; i < settings->model_count; i++)
            is_taken |= strcmp(settings->models[i].name, *alias) == 0;
        if (!is_taken) json_array_append_new(list, describe(service, *alias));
    }
    return json_pack("{ss so}", "object", "list", "data", list);
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    const Service *service = exchange->service;
    const char *id = exchange->path + strlen(MODELS);
    if (!*id || !*++id) return reply_json(exchange, describe_all(service));
    if (service_find_model(service, id) >= 0) return reply_json(exchange, describe(service, id));
    service_refuse_model(service, id, FAULT_PATH, &exchange->fault);
    return NULL;
}

const Route models_route = {"GET", "models", .matches = matches, .answer = answer};
