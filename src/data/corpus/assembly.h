/* Turns a batch's plan into its arrays. */
#ifndef ASR_DATA_CORPUS_ASSEMBLY_H
#define ASR_DATA_CORPUS_ASSEMBLY_H

#include "data/corpus/diagonal.h"
#include "data/corpus/features.h"

/* Start from {0}. Its memory is kept from batch to batch. */
typedef struct {
    Examples examples; /* which points into the rest */
    Buffer mel, frame_offsets, tokens, token_offsets, places, sources;
    PhraseTree phrases;
} Assembly;

bool assembly_fill(Assembly *assembly, const Epoch *epoch, size_t batch, const RowTokens *tokens,
                   SpeechPace pace, FeatureStore *store, Error *error);
void assembly_free(Assembly *assembly);

#endif
