/* Decodes an upload on its connection's thread, where a slow ffmpeg holds up no other request. It
 * goes on after damage where it can, and otherwise ends there. */
#ifndef ASR_SERVER_UPLOAD_FEED_H
#define ASR_SERVER_UPLOAD_FEED_H

#include "server/clients.h"
#include "server/upload/form.h"

/* Start from the first three fields, which it borrows. */
typedef struct {
    const Form *form;
    const asr_options *options;
    int longest_seconds;

    int channels;
    asr_audio *audio; /* NULL once it has ended */
    double claimed_seconds;
    int64_t given, before_break; /* in samples */
    Fault first_break;
    char notice[256]; /* as asr_audio_notice, or empty */
    Error damage;     /* once it has ended: a warning, or an empty message */
} Feed;

/* Call feed_close even if it fails. */
bool feed_open(Feed *feed, Fault *fault);

/* Gives fewer than `capacity` samples only at the end. */
bool feed_read(Feed *feed, float *samples, size_t capacity, size_t *count, Fault *fault);

/* In place of reading: writes all its channels to a WAV file. It fails with no fault if the client
 * leaves. */
bool feed_write_channels(Feed *feed, Spool *wav, Client *client, Fault *fault);

/* As far as it is known. */
double feed_duration(const Feed *feed);

void feed_close(Feed *feed);

#endif
