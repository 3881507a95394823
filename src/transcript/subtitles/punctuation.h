/* What a word's punctuation says about the place after it. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_PUNCTUATION_H
#define ASR_TRANSCRIPT_SUBTITLES_PUNCTUATION_H

typedef enum { ENDS_NOTHING, ENDS_CLAUSE, ENDS_SENTENCE } Closure;

/* Looks through closing quotes and brackets. The stop of an initial or a title ends nothing. */
Closure punctuation_after(const char *word);

#endif
