/* Brings the content of one file into the hub cache, where it is named by its checksum. */
#ifndef ASR_STORE_HUB_BLOB_H
#define ASR_STORE_HUB_BLOB_H

#include "store/hub/http.h"

typedef struct {
    HubClient *client;
    Progress progress;
    const char *activity;
    const char *commit, *file; /* what to ask for */
    const char *tag;           /* what the hub says that it will be */
    uint64_t size;
    const char *path, *lock_path;
} HubBlob;

/* Afterwards `path` holds content that matches the tag. It waits while another process holds the
 * lock, resumes a partial download, and keeps one that it cannot finish. */
bool hub_blob_fetch(const HubBlob *blob, Error *error);

#endif
