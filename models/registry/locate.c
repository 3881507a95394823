#include "models/registry/locate.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "models/registry/registry.h"
#include "models/weights/adapter.h"
#include "store/hub/hub.h"

static json_t *read_config(const char *folder, const char *file, Error *error)
{
    char *path = text_format(error, "%s/%s", folder, file);
    json_t *config = path ? json_read_object(path, error) : NULL;
    free(path);
    return config;
}

static bool accept_whole(const char *folder, Progress progress, Error *error)
{
    (void)progress;
    if (!folder_holds(folder, "config.json"))
        return FAIL(error, ASR_ERROR_FORMAT, "an adapter cannot be the base of another");
    json_t *config = read_config(folder, "config.json", error);
    bool ok = config && model_family_of(config, error);
    json_decref(config);
    return ok;
}

/* A folder has no revisions, so PEFT ignores the key there. */
static char *base_name(const json_t *config, Error *error)
{
    const char *base = json_string_value(json_object_get(config, "base_model_name_or_path"));
    const char *revision = json_string_value(json_object_get(config, "revision"));
    if (!base || !*base) {
        error_set(error, ASR_ERROR_FORMAT, "set it to the model that the adapter changes");
        return NULL;
    }
    bool pins = revision && *revision && !path_is_folder(base) && !model_name_revision(base);
    return text_format(error, "%s%s%s", base, pins ? "@" : "", pins ? revision : "");
}

static char *locate_base(const char *adapter_folder, HubRequest request, Error *error)
{
    json_t *config = read_config(adapter_folder, ADAPTER_CONFIG, error);
    if (!config) return NULL;
    request.accept = accept_whole;
    char *name = base_name(config, error);
    char *folder = name ? hub_locate(name, request, error) : NULL;
    if (!folder && error->status != ASR_ERROR_CANCELLED)
        error_prefix(error, "%s/" ADAPTER_CONFIG ": base_model_name_or_path", adapter_folder);
    free(name);
    json_decref(config);
    return folder;
}

/* An adapter is of its base's architecture. */
static bool accept_any(const char *folder, Progress progress, Error *error)
{
    if (folder_holds(folder, "config.json")) return accept_whole(folder, progress, error);
    char *base = locate_base(folder, (HubRequest){.progress = progress}, error);
    bool found = base;
    free(base);
    return found;
}

char *model_locate_as(const char *name, HubRequest request, Error *error)
{
    request.weights = true;
    request.accept = accept_any;
    return hub_locate(name, request, error);
}

char *model_locate(const char *name, Progress progress, Error *error)
{
    return model_locate_as(name, (HubRequest){.progress = progress}, error);
}

char *model_locate_base(const char *adapter_folder, Progress progress, Error *error)
{
    return locate_base(adapter_folder, (HubRequest){.weights = true, .progress = progress}, error);
}

/* Only opening a model tells whose tokenizer it borrows. */
static bool fetch_borrowed(const char *folder, const char *whole, Progress progress, Error *error)
{
    if (folder_holds(whole, "tokenizer.json") || folder_holds(whole, "vocab.json")) return true;
    Model model;
    bool ok = model_open(&model, folder, true, progress, error);
    model_close(&model);
    return ok;
}

char *model_pull(const char *name, Progress progress, Error *error)
{
    HubRequest request = {
        .weights = true, .thorough = true, .accept = accept_any, .progress = progress};
    char *folder = hub_locate(name, request, error);
    if (!folder) return NULL;
    char *whole = adapter_is_in(folder) ? locate_base(folder, request, error)
                                        : text_format(error, "%s", folder);
    bool ok = whole && fetch_borrowed(folder, whole, progress, error);
    free(whole);
    if (ok) return folder;
    free(folder);
    return NULL;
}
