/* One recording, from its form to its answer, on its connection's thread. */
#ifndef ASR_SERVER_UPLOAD_UPLOAD_H
#define ASR_SERVER_UPLOAD_UPLOAD_H

#include "server/service.h"
#include "server/upload/feed.h"
#include "server/upload/fields.h"

/* Start from the first three fields, and fill its form. It must not move. */
typedef struct {
    Service *service;
    Client *client;
    Fault *fault;

    Form form;
    UploadPlan plan;
    asr_options *options;
    Feed feed;
    Spool channels;
    Order order;
    bool has_place, is_submitted;
    OrderNews news;
    double started;

    /* These outlast the work. */
    Answer answer;
    Buffer notice, warning; /* each one line, or empty */
} Upload;

/* Both fail with no fault if the client has left. */

/* Once its form is whole. */
bool upload_start(Upload *upload, Errand errand);

/* Feeds the engine, or else waits for it, for at most so long unless that is negative. */
bool upload_advance(Upload *upload, int milliseconds);

/* Frees all but what outlasts the work, so that a slow reader holds no place and no file. The
 * upload is done afterwards. */
void upload_release(Upload *upload);
void upload_free(Upload *upload);

#endif
