#include "transcript/segment.h"

#include <stdlib.h>

void segments_append(SegmentQueue *queue, SegmentQueue *more)
{
    if (!more->first) return;
    *(queue->first ? &queue->last->next : &queue->first) = more->first;
    queue->last = more->last;
    *more = (SegmentQueue){0};
}

Segment *segments_pop(SegmentQueue *queue)
{
    Segment *segment = queue->first;
    if (segment) queue->first = segment->next;
    return segment;
}

void segment_free(Segment *segment)
{
    if (!segment) return;
    for (const asr_word *word = segment->public.words, *next = NULL; word; word = next) {
        next = word->next;
        free((void *)word->text);
        free((void *)word);
    }
    for (const asr_alternative *other = segment->public.alternatives, *next = NULL; other;
         other = next) {
        next = other->next;
        free((void *)other->text);
        free((void *)other);
    }
    free((void *)segment->public.text);
    free(segment);
}

void segments_free(SegmentQueue *queue)
{
    while (queue->first) segment_free(segments_pop(queue));
}
