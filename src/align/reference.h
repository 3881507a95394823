/* A transcript that already exists, which takes its times from a recogniser's hypothesis. */
#ifndef ASR_ALIGN_REFERENCE_H
#define ASR_ALIGN_REFERENCE_H

#include "align/spelling.h"
#include "base/text/lines.h"

/* Start from {0}, and call reference_free even after a failure. */
typedef struct {
    asr_word *words; /* as the user wrote them; the last of each segment has no `next` */
    size_t word_count, word_capacity;
    Buffer ends;       /* of size_t: the count of words at the end of each segment */
    SpelledText given; /* with a word for each of `words` */
    SpelledText heard;
    double audio_start; /* of the part that is heard; the caller sets it */
    bool out_of_memory;
    bool is_timed;
    double matched_share; /* of the given characters, once it is timed */
} Reference;

/* "-" is standard input. */
bool reference_read(Reference *reference, const char *path, Error *error);

/* In place of reference_read: add trimmed lines, of which at least one has a word, and then finish.
 */
bool reference_add_line(Reference *reference, TextSpan line, Error *error);
void reference_finish(Reference *reference);

/* Whether a sentence ends with the word at `index`. */
bool reference_ends_sentence(const Reference *reference, size_t index);

/* Takes the timed words of each recognised segment, in order. */
void reference_add_hypothesis(Reference *reference, const asr_segment *segment);

/* Sets the words' times and probabilities, once it has the whole hypothesis of `duration` seconds.
 */
bool reference_time(Reference *reference, double duration, Error *error);

void reference_free(Reference *reference);

#endif
