/* Scores a hypothesis's words with a language model while its tokens arrive. A word's score is
 * settled when the next begins, and is estimated from its beginning until then. */
#ifndef ASR_SEARCH_FUSION_H
#define ASR_SEARCH_FUSION_H

#include "search/ngram.h"
#include "text/tokenizer/tokenizer.h"

typedef struct {
    const NgramModel *model; /* NULL for no fusion */
    const Tokenizer *tokenizer;
    double weight, word_bonus;
} Fusion;

typedef struct {
    NgramHistory history;
    double settled; /* weighted, and in natural logarithms */
    /* Of the word so far: with any punctuation at its end, and without. */
    WordKey spelled, word;
    int length;      /* of that word, in characters */
    int marks;       /* the punctuation after it */
    char partial[4]; /* of a character that the last token left unfinished */
    int partial_size;
} FusionState;

FusionState fusion_start(void);
void fusion_feed(const Fusion *fusion, FusionState *state, int32_t token);

/* Ends the last word, and the sentence. */
void fusion_end(const Fusion *fusion, FusionState *state);

/* What to add to the hypothesis's log-probability. */
double fusion_score(const Fusion *fusion, const FusionState *state);

#endif
