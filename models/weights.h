/* Gives a list of parameters their values from a model folder, read-only, for inference. */
#ifndef ASR_MODELS_WEIGHTS_H
#define ASR_MODELS_WEIGHTS_H

#include "base/file.h"
#include "base/progress.h"
#include "models/parameters.h"
#include "store/checkpoint.h"

/* The parameters, one after another, either mapped from the cache or just made. */
typedef struct {
    MappedFile cached;
    void *made;
    size_t size;
} Weights;

/* `checkpoint` is that of `folder`, and may be closed afterwards. With `quantized`, packable
 * parameters are held in int8. Call weights_free even if it fails. */
bool weights_load(Weights *weights, const char *folder, Checkpoint *checkpoint,
                  const ParameterList *parameters, bool quantized, Progress progress, Error *error);
void weights_free(Weights *weights);

#endif
