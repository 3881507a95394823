/* A model's files at one commit: which ones it needs, and fetching those that the cache lacks. */
#ifndef ASR_STORE_HUB_SNAPSHOT_H
#define ASR_STORE_HUB_SNAPSHOT_H

#include "store/hub/hub.h"

/* Whether the cache has anything of the repository, which is a valid "owner/name". */
bool hub_snapshot_started(const char *repository);

/* The folder of the cached snapshot, after fetching what is missing or damaged. The caller frees
 * it. */
char *hub_snapshot_fetch(const char *repository, const char *revision, HubRequest request,
                         Error *error);

/* A folder that is given by its path may be a snapshot too. Fails if a file that the model needs
 * is a link to a damaged blob. */
bool hub_snapshot_check(const char *folder, HubRequest request, Error *error);

#endif
