/* Reads a small network's weights, which are rearranged and packed anew at each start. After the
 * first error the calls give empty results, so their caller checks once. */
#ifndef ASR_MODELS_SPEAKER_LOADER_H
#define ASR_MODELS_SPEAKER_LOADER_H

#include "ops/ops.h"
#include "store/safetensors.h"

typedef struct {
    SafetensorsFile file;
    Kernels kernels;
    bool int8;
    Arena *kept; /* the caller's: it holds the weights afterwards */
    Arena scratch;
    Error error;
} SpeakerLoader;

/* A tensor's name. */
typedef struct {
    char text[96];
} TensorName;

TensorName tensor_name(const char *format, ...) PRINTF_LIKE(1, 2);

/* `parse` is as for safetensors_open_as. */
void loader_open(SpeakerLoader *loader, const char *path, bool (*parse)(SafetensorsFile *, Error *),
                 bool int8, Arena *kept);

/* False after any error. */
bool loader_close(SpeakerLoader *loader, Error *error);

static inline bool loader_ok(const SpeakerLoader *loader)
{
    return loader->error.status == ASR_OK;
}

/* Notes an error unless it `holds`. */
void loader_require(SpeakerLoader *loader, bool holds, const char *otherwise);

bool loader_has(const SpeakerLoader *loader, TensorName name);

/* A tensor's length along an axis, which must be from 1 to 4096; 1 after an error. */
int loader_length(SpeakerLoader *loader, TensorName name, int axis);

/* Both are in scratch memory, which lasts until loader_forget. The shape ends at its first 0. */
float *loader_read(SpeakerLoader *loader, TensorName name, const int shape[MAX_RANK]);
float *loader_zeros(SpeakerLoader *loader, size_t count);
void loader_forget(SpeakerLoader *loader);

#define SHAPE(...) ((const int[MAX_RANK]){__VA_ARGS__})

/* These are kept. The first is zeroed. */
void *loader_allocate(SpeakerLoader *loader, size_t size);
float *loader_keep(SpeakerLoader *loader, const float *values, size_t count);

/* From weight[outputs][inputs] and an optional bias. It is in floats if it must be `exact`. */
Linear loader_linear(SpeakerLoader *loader, const float *weight, const float *bias, int outputs,
                     int inputs, bool exact);

#endif
