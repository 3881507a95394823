/* The words or characters of two texts, numbered so that equal ones get equal symbols. */
#ifndef ASR_SCORE_TOKENS_H
#define ASR_SCORE_TOKENS_H

#include "score/align.h"

typedef enum {
    UNIT_WORD,      /* what lies between spaces */
    UNIT_CHARACTER, /* a code point, spaces included */
    UNIT_NON_SPACE, /* a code point other than a space */
} Unit;

/* Time grows as the square of the length when two texts have nothing in common. */
enum { MAX_TOKENS = 2 * 1000 * 1000 };

typedef struct {
    const char *text; /* within the text that was split, so with no NUL after it */
    size_t size;
} ScoreToken;

/* Returns the token at `*text` and moves past it. At the end the token is empty. */
ScoreToken token_next(const char **text, Unit unit);

/* How much of some texts is in scripts that put no spaces between words. Start from {0}. */
typedef struct {
    size_t unspaced_characters, other_words;
} ScriptTally;

void tally_add(ScriptTally *tally, const char *text);

/* UNIT_NON_SPACE if most of it is, where a word would be a whole clause; otherwise UNIT_WORD. */
Unit tally_unit(ScriptTally tally);

/* In the order of strcmp. */
int token_compare(ScoreToken a, ScoreToken b);

typedef struct {
    Sequence reference, hypothesis;
    size_t alphabet;   /* symbols are below this */
    uint32_t *storage; /* the caller frees it */
} SymbolPair;

/* Refuses a text of more than MAX_TOKENS. */
bool tokens_number(const char *reference, const char *hypothesis, Unit unit, SymbolPair *pair,
                   Error *error);

#endif
