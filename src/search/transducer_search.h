/* A transducer's beam search, frame by frame. With one beam it is greedy. */
#ifndef ASR_SEARCH_TRANSDUCER_SEARCH_H
#define ASR_SEARCH_TRANSDUCER_SEARCH_H

#include "search/search.h"

enum { TRANSDUCER_HISTORY = 2, MOST_LABELS_IN_A_FRAME = 8 };

typedef struct {
    int width, first_frame, frames;
    int32_t blank;
    int32_t history[TRANSDUCER_HISTORY]; /* the tokens before the first, oldest first */
    int max_length;
    Bans bans; /* never of the blank */

    /* Answers a query for each of histories[count][TRANSDUCER_HISTORY]. False ends the search. */
    bool (*ask)(void *user, int frame, const int32_t *histories, Query *queries, int count);
    void *user;
} TransducerSearch;

/* When and how surely each token of the best hypothesis was emitted. */
typedef struct {
    int frames[MAX_HYPOTHESIS_LENGTH];
    float probabilities[MAX_HYPOTHESIS_LENGTH];
} Emissions;

/* Writes up to `width` hypotheses, best first, and returns their count: 0 if `ask` failed, an
 * answer was not finite, or `scratch` did. */
int transducer_search(const TransducerSearch *search, Buffer *scratch, Hypothesis *found,
                      Emissions *emissions);

#endif
