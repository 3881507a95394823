/* What a word's punctuation says about the place after it. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_PUNCTUATION_H
#define ASR_TRANSCRIPT_SUBTITLES_PUNCTUATION_H

#include <stdbool.h>

typedef enum { ENDS_NOTHING, ENDS_CLAUSE, ENDS_SENTENCE } Closure;

/* Looks through closing quotes and brackets. The stop of an initial or a title ends nothing. */
Closure punctuation_after(const char *word);

/* The same, except that a sentence goes on if the text after it begins with a small letter. */
Closure punctuation_between(const char *word, const char *next);

/* Whether the word, or a text's last word, is a title or an initial with its stop. */
bool is_abbreviation(const char *word);

/* Whether a segment ends with this word. It would last `length` seconds, and the next word comes
 * after a `pause`. */
bool ends_segment(const char *word, const char *next, double pause, double length);

#endif
