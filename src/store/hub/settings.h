/* The environment variables that Hugging Face's own client reads. Callers free returned strings. */
#ifndef ASR_STORE_HUB_SETTINGS_H
#define ASR_STORE_HUB_SETTINGS_H

#include "base/error.h"

char *hub_cache_folder(Error *error);

/* The name of the variable that forbids requests, or NULL. */
const char *hub_offline_variable(void);

typedef struct {
    char *endpoint;                         /* with no trailing slash */
    char *token;                            /* empty if there is none */
    const char *ca_file, *ca_folder;        /* NULL for libcurl's own */
    int metadata_timeout, download_timeout; /* seconds of silence */
} HubSettings;

/* Call hub_settings_free even if it fails. */
bool hub_settings_read(HubSettings *settings, Error *error);
void hub_settings_free(HubSettings *settings);

#endif
