/* From the name of a model to its folder, by way of the Hugging Face hub and its cache. */
#ifndef ASR_STORE_HUB_HUB_H
#define ASR_STORE_HUB_HUB_H

#include "base/progress.h"

#define HUB_MAIN "main"

typedef struct {
    bool weights;  /* else only the config, the generation config and the tokenizer */
    bool thorough; /* read even the files that were found right before */
    /* May refuse a model of the hub by its config.json, or by its adapter_config.json if it has
     * none, before more is fetched. May be NULL. */
    bool (*accept)(const char *folder, Progress progress, Error *error);
    Progress progress;
    bool cached_only; /* fail with ASR_ERROR_NETWORK rather than ask the hub */
    bool impatient;   /* do not wait for a hub that is out of reach, since another model will do */
} HubRequest;

/* `name` is a folder, a size such as "base", or "owner/name"; the last two may end in "@revision".
 * Returns a local folder, which the caller frees, and whose files from the hub match their
 * checksums. A model that is cached costs no request. Threads and processes may fetch the same
 * model at once. ASR_ERROR_NETWORK means that the hub is needed but offline or out of reach; a name
 * that leads nowhere is ASR_ERROR_FILE. */
char *hub_locate(const char *name, HubRequest request, Error *error);

/* The same for any kind of model, with no weights. */
char *model_locate_description(const char *name, Progress progress, Error *error);

/* $ASR_MODEL, else auto. */
const char *model_default_name(void);

/* Whether it is auto, and no model's folder of that name outranks that. */
bool model_name_is_auto(const char *name);

/* For a name that was located: the hub name or absolute path that means the same to any program in
 * any folder, with its revision. The caller frees it. */
char *model_lasting_name(const char *name, Error *error);

/* What follows the "@" in a size or a hub name, or NULL. */
const char *model_name_revision(const char *name);

#endif
