/* Which methods can go together. */
#ifndef ASR_MODELS_NATIVE_COMBINATIONS_H
#define ASR_MODELS_NATIVE_COMBINATIONS_H

#include "models/layers/transformer.h"

/* Refuses those that cannot, with the reason and the keys to change. */
bool combinations_check(const TransformerConfig *config, Error *error);

#endif
