/* Follows the pages of one recording in an Ogg file, which may be a chain of several. libsndfile
 * stops without a word both at the end of a link and at a break. */
#ifndef ASR_FRONTEND_OGG_LINK_H
#define ASR_FRONTEND_OGG_LINK_H

#include "frontend/source.h"

typedef enum { OGG_OPEN, OGG_ENDED, OGG_CHAINED, OGG_BROKEN } OggState;

/* Start from {.end = the link's first byte}. */
typedef struct {
    int64_t end; /* of the whole pages seen so far */
    OggState state;
    bool past_first_pages, saw_last_page;
} OggLink;

/* Takes in pages until `end` reaches `offset` or the link is over. */
void ogg_link_extend(OggLink *link, Source *source, int64_t offset);

#endif
