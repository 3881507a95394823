/* A batch for training, with no padding. */
#ifndef ASR_DATA_CORPUS_EXAMPLES_H
#define ASR_DATA_CORPUS_EXAMPLES_H

#include <stdint.h>

#include "search/phrases.h"

/* In frames of its example. */
typedef struct {
    float centre; /* where it would be said at an even pace */
    float scale;  /* the length of its row's speech, or more for a short row */
} TokenPlace;

typedef struct {
    int count, bins;
    float *mel;                /* [frame][bins], normalised and augmented */
    int *frame_offsets;        /* [count + 1] */
    int32_t *tokens;           /* without BOS or EOS */
    int *token_offsets;        /* [count + 1] */
    TokenPlace *places;        /* of each token */
    int32_t *sources;          /* tokens in place of `mel`, for a text model: a frame each */
    const PhraseTree *phrases; /* for a model that copies from a list */
} Examples;

#endif
