/* Shows a decoder the intact pages of one recording in an Ogg file, which may be a chain of
 * several. Left to themselves, decoders pass over damage and end at a break without a word. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_OGG_LINK_H
#define ASR_FRONTEND_AUDIO_CODECS_OGG_LINK_H

#include "frontend/audio/source.h"

typedef enum { OGG_OPEN, OGG_ENDED, OGG_CHAINED, OGG_BROKEN } OggState;

typedef struct {
    int64_t end; /* of the pages checked so far */
    OggState state;
    bool past_first_pages, saw_last_page;
} OggLink;

/* A file is checked to the link's end at once, and a pipe as it is read. */
OggLink ogg_link_start(Source *source, int64_t offset);

/* As source_read, but stops at the link's end, and on a pipe at the end of a page. */
size_t ogg_link_read(OggLink *link, Source *source, int64_t offset, void *bytes, size_t size);

/* Passes over the rest of the link, and fails if it is broken. `next` is the next recording, or 0.
 */
bool ogg_link_finish(OggLink *link, Source *source, int64_t *next, Error *error);

/* How many streams of audio lie side by side in the link that starts there. */
int ogg_link_count_audio(Source *source, int64_t offset);

#endif
