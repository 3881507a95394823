/* A pronouncing dictionary in CMUdict's format: a word and its phonemes on each line. Threads may
 * share one once it is read. */
#ifndef ASR_TEXT_SPOKEN_LEXICON_H
#define ASR_TEXT_SPOKEN_LEXICON_H

#include "text/interner.h"

enum { LEXICON_MAX_LINE_BYTES = 1000 };

/* Start from {0}, which is empty. */
typedef struct {
    Interner words;        /* folded */
    Buffer phonemes;       /* each word's, with single spaces between and a NUL after */
    Buffer starts;         /* of size_t, in those */
    size_t repeating_line; /* the last to give a word again, and not as "word(2)"; or 0 */
} Lexicon;

/* A word's first pronunciation counts. Call lexicon_free even if this fails. */
bool lexicon_read(Lexicon *lexicon, const char *path, Error *error);

/* A folded word's phonemes, or NULL. */
const char *lexicon_find(const Lexicon *lexicon, const char *word, size_t size);

/* Appends a file that reads as the same lexicon. */
void lexicon_write(const Lexicon *lexicon, Buffer *out);

void lexicon_free(Lexicon *lexicon);

#endif
