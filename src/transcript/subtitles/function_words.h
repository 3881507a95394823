/* The small words that belong with a neighbour, so that a line should not break between them. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_FUNCTION_WORDS_H
#define ASR_TRANSCRIPT_SUBTITLES_FUNCTION_WORDS_H

#include <stddef.h>

typedef enum {
    WORD_PLAIN,
    WORD_DETERMINER, /* an article, or a possessive that cannot stand alone */
    WORD_PREPOSITION,
    WORD_CONJUNCTION, /* or a relative pronoun */
    WORD_HELPER,   /* a subject pronoun, an auxiliary and the like, which lean less on the next */
    WORD_PARTICLE, /* which belongs with the word before it */
} WordClass;

/* Ignores case and the punctuation around it. `language` is a code, which need not have a list. */
WordClass word_class(const char *word, size_t size, const char *language);

/* The code of the language whose lists have the most of the text's words. */
const char *language_by_function_words(const char *text);

#endif
