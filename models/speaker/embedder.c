#include "models/speaker/embedder.h"

extern const Embedder campplus_embedder;

const Embedder *const embedders[] = {&campplus_embedder, NULL};
