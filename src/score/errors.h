/* Word and character error rates of texts that text_normalize has prepared.
 *
 *     ErrorCounts counts = {0};
 *     for each utterance: errors_count(reference, hypothesis, UNIT_WORD, &counts, &error);
 *     double wer = errors_rate(counts);
 *
 * Safe to call from several threads. */
#ifndef ASR_SCORE_ERRORS_H
#define ASR_SCORE_ERRORS_H

#include "score/tokens.h"

typedef struct {
    size_t length; /* of the reference */
    size_t substitutions, deletions, insertions;
} ErrorCounts;

/* Adds one utterance to `counts`. */
bool errors_count(const char *reference, const char *hypothesis, Unit unit, ErrorCounts *counts,
                  Error *error);

size_t errors_total(ErrorCounts counts);

/* Per cent; NAN if the reference is empty. */
double errors_rate(ErrorCounts counts);

/* The two halves of errors_count. The edits are a string of EDIT_ codes, which the caller frees. */
char *errors_align(const char *reference, const char *hypothesis, Unit unit, Error *error);
void errors_add_edits(ErrorCounts *counts, const char *edits);

/* A place in an alignment. Step through it with errors_next_step. */
typedef struct {
    const char *reference, *hypothesis, *edits;
    Unit unit;
} WordAlignment;

typedef struct {
    char edit;
    ScoreToken said, heard; /* `said` is empty in an insertion, and `heard` in a deletion */
} AlignedStep;

/* False at the end. */
bool errors_next_step(WordAlignment *alignment, AlignedStep *step);

#endif
