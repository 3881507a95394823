/* A transcript that already exists, which takes its times from what a recogniser hears. */
#ifndef ASR_CLI_ALIGN_SCRIPT_H
#define ASR_CLI_ALIGN_SCRIPT_H

#include "base/text/lines.h"
#include "cli/align/spelling.h"

/* Start from {0}, and call script_free even after a failure. */
typedef struct {
    asr_word *words; /* as the user wrote them; the last of each segment has no `next` */
    size_t word_count, word_capacity;
    asr_segment *segments;
    size_t segment_count;
    Buffer ends;    /* of size_t: the count of words at the end of each segment */
    Spelling given; /* with a word for each of `words` */
    Spelling heard;
    double audio_start; /* of the part that is heard; the caller sets it */
    bool out_of_memory;
    bool is_timed;
    double matched_share; /* of the given characters, once it is timed */
} Script;

/* "-" is standard input. */
bool script_read(Script *script, const char *path, Error *error);

/* In place of script_read: add trimmed lines, of which at least one has a word, and then finish. */
bool script_add_line(Script *script, Span line, Error *error);
bool script_finish(Script *script, Error *error);

/* Whether a sentence ends with the word at `index`. */
bool script_ends_sentence(const Script *script, size_t index);

void script_hear(Script *script, const asr_segment *segment);

/* Sets the times of the words and segments, and the words' probabilities, once all has been heard.
 * False if memory ran out. */
bool script_time(Script *script, double duration);

void script_free(Script *script);

#endif
