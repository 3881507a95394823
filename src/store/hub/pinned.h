/* One file whose content is known in advance, from the Hugging Face hub or from ModelScope. Both
 * are cached in the layout of the first. */
#ifndef ASR_STORE_HUB_PINNED_H
#define ASR_STORE_HUB_PINNED_H

#include "base/progress.h"

typedef enum { HUB_HUGGING_FACE, HUB_MODELSCOPE } HubHost;

typedef struct {
    HubHost host;
    const char *repository, *revision, *file;
    const char *sha256;
    uint64_t size;
} PinnedFile;

/* The path of a cached file with that hash, which the caller frees. Only one that is missing or
 * damaged costs a request. */
char *hub_fetch_pinned(const PinnedFile *file, Progress progress, Error *error);

#endif
