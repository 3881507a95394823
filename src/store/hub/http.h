/* Requests to the hub, on libcurl. A client belongs to one thread at a time. */
#ifndef ASR_STORE_HUB_HTTP_H
#define ASR_STORE_HUB_HTTP_H

#include "base/progress.h"

#define HUB_COMMIT_DIGITS 40
#define HUB_SHA256_DIGITS 64

typedef struct HubClient HubClient;

/* The final answer, after redirects. What a header did not give is empty, or -1. */
typedef struct {
    long status;
    char commit[HUB_COMMIT_DIGITS + 1]; /* lower-case hexadecimal, so safe in a path */
    char tag[HUB_SHA256_DIGITS + 1];    /* the same, of 40 or 64 digits */
    int64_t size;
    char error_code[32];
    int64_t retry_after; /* seconds */
} HubReply;

/* Where a download goes. */
typedef struct {
    int descriptor; /* open for appending */
    const char *path;
    uint64_t size, total; /* what the file holds, which is kept up to date, and what it should */
} HubTarget;

/* A patient client tries again after a fault that may pass. */
HubClient *hub_client_create(const char *repository, bool patient, Progress progress, Error *error);
void hub_client_free(HubClient *client);

/* Turns to another hub whose addresses have the same form. It is sent no token. */
bool hub_client_leave_for(HubClient *client, const char *endpoint, Error *error);

/* Both succeed if the hub answers at all, whatever its status. They report `activity` several
 * times a second, even while nothing arrives. */
bool hub_client_head(HubClient *client, const char *revision, const char *file,
                     const char *activity, HubReply *reply, Error *error);

/* Asks for the bytes that the target lacks. It starts again if the server sends them all, and
 * fails at once if a connection breaks after bringing some. */
bool hub_client_get(HubClient *client, const char *revision, const char *file, const char *activity,
                    HubTarget *target, HubReply *reply, Error *error);

/* Sets the error that fits an unwelcome status, and returns false. */
bool hub_client_explain(const HubClient *client, const char *file, const HubReply *reply,
                        Error *error);

/* Whether the text is exactly that many lower-case hexadecimal digits. */
bool hub_is_hash(const char *text, size_t digits);

#endif
