#include "models/speaker/loader.h"

#include <stdarg.h>
#include <string.h>

enum { LONGEST_AXIS = 4096 };

TensorName tensor_name(const char *format, ...)
{
    TensorName name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

void loader_open(SpeakerLoader *loader, const char *path, bool (*parse)(SafetensorsFile *, Error *),
                 bool int8, Arena *kept)
{
    *loader = (SpeakerLoader){.int8 = int8, .kept = kept};
    if (kernels_init(&loader->kernels, &loader->error))
        safetensors_open_as(&loader->file, path, parse, &loader->error);
}

bool loader_close(SpeakerLoader *loader, Error *error)
{
    safetensors_close(&loader->file);
    arena_free(&loader->scratch);
    if (!loader_ok(loader)) *error = loader->error;
    return loader_ok(loader);
}

void loader_require(SpeakerLoader *loader, bool holds, const char *otherwise)
{
    if (!holds && loader_ok(loader)) {
        error_set(&loader->error, ASR_ERROR_FORMAT, "%s: %s; download it again", loader->file.path,
                  otherwise);
    }
}

bool loader_has(const SpeakerLoader *loader, TensorName name)
{
    return loader_ok(loader) && safetensors_find(&loader->file, name.text);
}

int loader_length(SpeakerLoader *loader, TensorName name, int axis)
{
    const StoredTensor *tensor =
        loader_ok(loader) ? safetensors_find(&loader->file, name.text) : NULL;
    int64_t length = tensor && axis < tensor->rank ? tensor->shape[axis] : 0;
    bool fits = length >= 1 && length <= LONGEST_AXIS;
    loader_require(loader, fits, tensor_name("'%.60s' is missing or misshapen", name.text).text);
    return fits ? (int)length : 1;
}

static void *push_zeros(SpeakerLoader *loader, Arena *arena, size_t size)
{
    if (!loader_ok(loader)) return NULL;
    void *memory = arena_push(arena, size);
    if (memory) return memset(memory, 0, size);
    error_set(&loader->error, ASR_ERROR_MEMORY, "out of memory");
    return NULL;
}

float *loader_zeros(SpeakerLoader *loader, size_t count)
{
    return push_zeros(loader, &loader->scratch, count * sizeof(float));
}

float *loader_read(SpeakerLoader *loader, TensorName name, const int shape[MAX_RANK])
{
    if (!loader_ok(loader)) return NULL;
    int64_t wanted[MAX_RANK];
    int rank = 0;
    for (; rank < MAX_RANK && shape[rank]; rank++) wanted[rank] = shape[rank];
    const StoredTensor *tensor =
        safetensors_require(&loader->file, name.text, rank, wanted, &loader->error);
    float *values = tensor ? loader_zeros(loader, tensor->count) : NULL;
    if (!values || stored_tensor_read(tensor, 0, tensor->count, values)) return values;
    loader_require(loader, false, "a weight is NaN or infinite");
    return NULL;
}

void loader_forget(SpeakerLoader *loader)
{
    arena_pop_to(&loader->scratch, (ArenaMark){0});
    file_release_pages(&loader->file.map);
}

void *loader_allocate(SpeakerLoader *loader, size_t size)
{
    return push_zeros(loader, loader->kept, size);
}

float *loader_keep(SpeakerLoader *loader, const float *values, size_t count)
{
    float *kept = values ? loader_allocate(loader, count * sizeof *kept) : NULL;
    return kept ? memcpy(kept, values, count * sizeof *kept) : NULL;
}

Linear loader_linear(SpeakerLoader *loader, const float *weight, const float *bias, int outputs,
                     int inputs, bool exact)
{
    Linear linear = {.weight.values = {.rows = outputs, .cols = inputs},
                     .bias.values = {loader_keep(loader, bias, outputs), NULL, 1, outputs}};
    if (exact || !loader->int8) {
        linear.weight.values.data = loader_keep(loader, weight, (size_t)outputs * inputs);
        return linear;
    }
    char *panels = loader_allocate(loader, packed_size(outputs, inputs));
    for (int first = 0; panels && first < outputs; first += PANEL_COLUMNS) {
        PanelSource source = {weight + (size_t)first * inputs,     inputs, 1,
                              MIN(PANEL_COLUMNS, outputs - first), inputs, false};
        loader->kernels.pack(&source, panels + packed_size(first, inputs));
    }
    linear.weight.packed = panels;
    return linear;
}
