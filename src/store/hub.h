/* From the name of a model to its folder, by way of the Hugging Face hub and its cache. */
#ifndef ASR_STORE_HUB_H
#define ASR_STORE_HUB_H

#include "base/progress.h"

/* `name` is a folder, a size such as "base", or "owner/name". Returns a local folder, which the
 * caller frees. A model that is cached costs no request. Threads and processes may fetch the same
 * model at once. ASR_ERROR_NETWORK means that the hub is needed but offline or out of reach; a name
 * that leads nowhere is ASR_ERROR_FILE. */
char *model_locate(const char *name, Progress progress, Error *error);

/* The same, but only the config, the generation config and the tokenizer are sure to be there. */
char *model_locate_description(const char *name, Progress progress, Error *error);

/* $ASR_MODEL, else base. */
const char *model_default_name(void);

/* For a name that was located: the hub name or absolute path that means the same to any program in
 * any folder. The caller frees it. */
char *model_lasting_name(const char *name, Error *error);

#endif
