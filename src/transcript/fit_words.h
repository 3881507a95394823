/* Words for a text that has no word times, or that was changed after they were found. */
#ifndef ASR_TRANSCRIPT_FIT_WORDS_H
#define ASR_TRANSCRIPT_FIT_WORDS_H

#include "transcript/segment.h"

/* How many of the first `count` words spell the whole text, apart from spaces; 0 if none do. Only
 * their texts are read. */
size_t words_spelling(const char *text, const asr_word *words, size_t count);

/* Gives a segment that has no words some that spell its text. One that is also in the array `known`
 * keeps its times and probability. The others share the time between those by their lengths, and
 * their probability is NAN. */
bool segment_fit_words(Segment *segment, const asr_word *known, size_t count, Error *error);

/* As segment_copy, with estimated words if it has none. */
Segment *segment_copy_with_words(const asr_segment *source, Error *error);

#endif
