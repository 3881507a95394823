/* A batch for training, with no padding. */
#ifndef ASR_DATA_CORPUS_EXAMPLES_H
#define ASR_DATA_CORPUS_EXAMPLES_H

#include <stdint.h>

#include "frontend/features/speech_range.h"
#include "search/phrases.h"

typedef struct {
    int count, bins;
    float *mel;         /* [frame][bins], normalised and augmented */
    int *frame_offsets; /* [count + 1] */
    int32_t *tokens;    /* without BOS or EOS */
    int *token_offsets; /* [count + 1] */
    FrameRange *speech; /* of each: its frames without the silence around them; never empty */
    int32_t *sources;   /* tokens in place of `mel`, for a text model: a frame each */
    const PhraseTree *phrases; /* for a model that copies from a list */
} Examples;

#endif
