/* Puts speakers on segments, and splits those in which the speaker changes. */
#ifndef ASR_DIARIZE_LABEL_H
#define ASR_DIARIZE_LABEL_H

#include "diarize/attribute.h"
#include "transcript/transcript.h"

typedef struct {
    bool whole; /* a segment is never split, and goes to whoever says most of it */
    /* Optional: the first token that begins at or after a byte of the text. */
    size_t (*token_at)(const void *user, const asr_segment *segment, size_t byte);
    const void *user;
} SplitRules;

/* Appends a SpokenWord for each word, or for each segment that has none or stays whole. They borrow
 * their texts. */
void label_list_words(const SegmentQueue *segments, SplitRules rules, Buffer *words);

/* `words` are those of label_list_words, with their speakers. A segment that has a speaker already
 * is left alone. After a failure the segments are all still there. */
bool label_segments(SegmentQueue *segments, SplitRules rules, const SpokenWord *words,
                    const char *const *names, Error *error);

/* Labels a text that was timed in another way, by the turns in its summary. Cues stay whole. A
 * text with names of its own loses the turns, since they know the same people by other names. */
bool label_by_turns(Transcript *transcript, Error *error);

#endif
