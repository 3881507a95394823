/* A segment that owns its text and words, and queues of them. */
#ifndef ASR_TRANSCRIPT_SEGMENT_H
#define ASR_TRANSCRIPT_SEGMENT_H

#include "base/buffer.h"

/* Owns everything that its public part points to. */
typedef struct Segment {
    asr_segment public;
    struct Segment *next;
    int64_t window_end; /* the frame of the recording after the audio that it was finished with */
    int32_t tokens[];
} Segment;

/* Start from {0}. */
typedef struct {
    Segment *first, *last;
} SegmentQueue;

/* Of any segment, whose words and strings may then go away. */
Segment *segment_copy(const asr_segment *source, Error *error);

/* Gives it a copy of the name, which may be NULL. */
bool segment_set_speaker(Segment *segment, const char *speaker, Error *error);

/* The queue takes these over. */
void segments_push(SegmentQueue *queue, Segment *segment);
void segments_append(SegmentQueue *queue, SegmentQueue *more);

/* NULL if the queue is empty. */
Segment *segments_pop(SegmentQueue *queue);

/* Frees a segment's words from this one on. */
void segment_free_words(const asr_word *first);

/* Accepts NULL. */
void segment_free(Segment *segment);
void segments_free(SegmentQueue *queue);

#endif
