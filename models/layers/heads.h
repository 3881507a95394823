/* The transducer's and the pointer's layers. */
#ifndef ASR_MODELS_LAYERS_HEADS_H
#define ASR_MODELS_LAYERS_HEADS_H

#include "models/layers/transformer.h"
#include "ops/heads.h"
#include "search/transducer_search.h"

/* The two sides of op_join. `histories` is [count][TRANSDUCER_HISTORY]. */
Tensor transducer_project_audio(Context *context, const Transformer *model, Tensor encoded);
Tensor transducer_predict(Context *context, const Transformer *model, const int32_t *histories,
                          int count);

/* A key for each position of a text source, or else for each token of the vocabulary. */
Tensor pointer_keys(Context *context, const Transformer *model, Tensor encoded);

/* From the decoder's states. */
Tensor pointer_queries(Context *context, const Transformer *model, Tensor states);
Tensor pointer_sentinels(Context *context, const Transformer *model, Tensor states);

/* [queries][keys] */
Tensor pointer_scores(Context *context, Tensor queries, Tensor keys);

#endif
