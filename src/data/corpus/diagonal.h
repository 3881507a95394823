/* Where each token of a row would be said at an even pace, for the diagonal guide. */
#ifndef ASR_DATA_CORPUS_DIAGONAL_H
#define ASR_DATA_CORPUS_DIAGONAL_H

#include "data/corpus/row_tokens.h"
#include "frontend/features/speech_range.h"

/* A word lasts in proportion to `word` + `token` times its tokens. Read text takes its time by the
 * letter, and spelled names or digits by the word. Neither is negative, and one is positive. */
typedef struct {
    double token, word;
} SpeechPace;

/* By least squares, from the length of each row alone. */
SpeechPace diagonal_fit(const RowTokens *all, const double *seconds);

/* Appends a TokenPlace for each of the row's tokens. */
void diagonal_place(const RowTokens *all, size_t row, SpeechPace pace, FrameRange speech,
                    float least_scale, Buffer *places);

#endif
