/* Gives a list of parameters their values from a model folder, read-only, for inference. */
#ifndef ASR_MODELS_WEIGHTS_WEIGHTS_H
#define ASR_MODELS_WEIGHTS_WEIGHTS_H

#include "base/file.h"
#include "models/weights/weight_files.h"

/* The parameters, one after another, either mapped from the cache or just made. */
typedef struct {
    MappedFile cached;
    void *made;
    size_t size;
} Weights;

/* The files may be closed afterwards. With `quantized`, packable parameters are held in int8. Call
 * weights_free even if either of these fails. */
bool weights_load(Weights *weights, const WeightFiles *files, const ParameterList *parameters,
                  bool quantized, Progress progress, Error *error);

/* Gives some rows of the parameter at `index` in the list. */
typedef struct {
    const void *user;
    bool (*read)(const void *user, size_t index, int first, int rows, float *values, Error *error);
    /* Optional: its panels, if it is packed already, or NULL. They must outlast the weights. */
    const void *(*lend)(const void *user, size_t index);
} WeightSource;

/* In int8, and with no cache. */
bool weights_pack(Weights *weights, WeightSource source, const ParameterList *parameters,
                  Error *error);

/* A Weight's `packed_transpose`, in the arena; NULL after an error. */
const void *weights_pack_transpose(Arena *arena, Tensor matrix, Error *error);

void weights_free(Weights *weights);

#endif
