/* The centred log-mel of a corpus's rows at each speed. Those computed first are kept until the
 * budget is spent: rows come in random order, so replacing them would gain nothing. Belongs to one
 * thread at a time. */
#ifndef ASR_DATA_CORPUS_FEATURES_H
#define ASR_DATA_CORPUS_FEATURES_H

#include "data/corpus/epoch.h"
#include "frontend/features/speech_range.h"

typedef struct {
    const float *mel; /* [frames][bins] */
    int frames;
    FrameRange speech;
} Features;

typedef struct FeatureStore FeatureStore;

/* Borrows both. */
FeatureStore *feature_store_create(const Corpus *corpus, const LoaderSettings *settings,
                                   Error *error);

/* Valid until the next call. */
bool feature_store_get(FeatureStore *store, ChainLink piece, Features *features, Error *error);

/* Accepts NULL. */
void feature_store_free(FeatureStore *store);

#endif
