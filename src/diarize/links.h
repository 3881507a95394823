/* What the segmentation says of pairs of subsegments that share a window. It hears them side by
 * side, and so tells apart voices whose embeddings are close, and knows a short "yes" by its
 * context. */
#ifndef ASR_DIARIZE_LINKS_H
#define ASR_DIARIZE_LINKS_H

#include "diarize/evidence.h"

typedef struct {
    size_t other;
    float same, different; /* votes: about 1 for each window that hears a second of both */
    bool concurrent;       /* they are said at once, so by two people */
} SpeechLink;

/* Subsegment i has items[offsets[i]] to items[offsets[i + 1] - 1]. */
typedef struct {
    SpeechLink *items;
    size_t *offsets;
} SpeechLinks;

/* Call links_free even if it fails. */
bool links_find(SpeechLinks *links, const Evidence *evidence, Error *error);
void links_free(SpeechLinks *links);

#endif
