#include "transcript/segment.h"

#include <stdlib.h>
#include <string.h>

static bool copy_words(const asr_word *word, const asr_word **link, Error *error)
{
    for (; word; word = word->next) {
        asr_word *copy = allocate(1, sizeof *copy, error);
        if (!copy) return false;
        *copy = *word;
        copy->next = NULL;
        *link = copy;
        link = &copy->next;
        copy->text = text_format(error, "%s", word->text);
        if (!copy->text) return false;
    }
    return true;
}

static bool copy_alternatives(const asr_alternative *other, const asr_alternative **link,
                              Error *error)
{
    for (; other; other = other->next) {
        asr_alternative *copy = allocate(1, sizeof *copy, error);
        if (!copy) return false;
        *copy = *other;
        copy->next = NULL;
        *link = copy;
        link = &copy->next;
        copy->text = text_format(error, "%s", other->text);
        if (!copy->text) return false;
    }
    return true;
}

/* The language's code lies after the tokens, since a recogniser's is a constant and is not freed.
 */
Segment *segment_copy(const asr_segment *source, Error *error)
{
    size_t token_bytes = source->token_count * sizeof *source->tokens;
    size_t language_bytes = source->language ? strlen(source->language) + 1 : 0;
    Segment *segment = allocate(1, sizeof *segment + token_bytes + language_bytes, error);
    if (!segment) return NULL;
    asr_segment *copy = &segment->public;
    *copy = *source;
    copy->words = NULL;
    copy->alternatives = NULL;
    copy->speaker = NULL;
    copy->tokens = segment->tokens;
    if (token_bytes) memcpy(segment->tokens, source->tokens, token_bytes);
    if (source->language)
        copy->language =
            memcpy((char *)segment->tokens + token_bytes, source->language, language_bytes);
    copy->text = text_format(error, "%s", source->text);
    if (copy->text && copy_words(source->words, &copy->words, error) &&
        copy_alternatives(source->alternatives, &copy->alternatives, error) &&
        segment_set_speaker(segment, source->speaker, error))
        return segment;
    segment_free(segment);
    return NULL;
}

bool segment_set_speaker(Segment *segment, const char *speaker, Error *error)
{
    char *copy = speaker ? text_format(error, "%s", speaker) : NULL;
    if (speaker && !copy) return false;
    free((void *)segment->public.speaker);
    segment->public.speaker = copy;
    return true;
}

void segments_push(SegmentQueue *queue, Segment *segment)
{
    segment->next = NULL;
    segments_append(queue, &(SegmentQueue){segment, segment});
}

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

void segment_free_words(const asr_word *first)
{
    for (const asr_word *word = first, *next = NULL; word; word = next) {
        next = word->next;
        free((void *)word->text);
        free((void *)word);
    }
}

void segment_free(Segment *segment)
{
    if (!segment) return;
    segment_free_words(segment->public.words);
    for (const asr_alternative *other = segment->public.alternatives, *next = NULL; other;
         other = next) {
        next = other->next;
        free((void *)other->text);
        free((void *)other);
    }
    free((void *)segment->public.text);
    free((void *)segment->public.speaker);
    free(segment);
}

void segments_free(SegmentQueue *queue)
{
    while (queue->first) segment_free(segments_pop(queue));
}
