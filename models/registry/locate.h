/* Finds the folder of a model that we can run. store/hub/hub.h says what a name is. Callers free
 * the folder. */
#ifndef ASR_MODELS_REGISTRY_LOCATE_H
#define ASR_MODELS_REGISTRY_LOCATE_H

#include "store/hub/hub.h"

/* Another architecture on the hub is refused before its weights are fetched. */
char *model_locate(const char *name, Progress progress, Error *error);

/* The same, with `cached_only` or `impatient` from a request. */
char *model_locate_as(const char *name, HubRequest request, Error *error);

/* The same for the base of the adapter in that folder, at the revision that the adapter names. */
char *model_locate_base(const char *adapter_folder, Progress progress, Error *error);

/* Fetches all that the model needs to run offline, and checks every file against its checksum. */
char *model_pull(const char *name, Progress progress, Error *error);

#endif
