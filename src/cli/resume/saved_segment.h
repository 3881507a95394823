/* A segment as JSON, with every field and every digit. */
#ifndef ASR_CLI_RESUME_SAVED_SEGMENT_H
#define ASR_CLI_RESUME_SAVED_SEGMENT_H

#include "base/buffer.h"
#include "base/json.h"

/* NULL if memory runs out. */
json_t *segment_save(const asr_segment *segment);

/* Start from {0}. */
typedef struct {
    asr_segment segment;
    json_t *saved; /* which holds the strings */
    Buffer tokens, words, alternatives;
} RestoredSegment;

/* Replaces what it held. False if memory runs out, or `saved` is not what segment_save gives. */
bool segment_restore(RestoredSegment *restored, json_t *saved);
void restored_segment_free(RestoredSegment *restored);

#endif
