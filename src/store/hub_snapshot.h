/* A model's files at one commit, in the cache layout that Hugging Face's own client uses.
 * `repository` is a valid "owner/name". */
#ifndef ASR_STORE_HUB_SNAPSHOT_H
#define ASR_STORE_HUB_SNAPSHOT_H

#include "base/progress.h"

/* Whether the cache has anything of the repository. */
bool hub_snapshot_started(const char *repository);

/* The folder of the cached snapshot, after fetching what it lacks. The caller frees it. */
char *hub_snapshot_fetch(const char *repository, bool weights, Progress progress, Error *error);

#endif
