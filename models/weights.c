#include "models/weights.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "base/random.h"
#include "kernels/kernels.h"
#include "store/packed_cache.h"

/* Raise it whenever packing would give other bytes. */
enum { PACKING_VERSION = 1 };

/* Rows converted between releases of the source's pages, which keeps a first run's memory small. */
enum { ROWS_AT_ONCE = 1024 };

typedef struct {
    const char *folder;
    Checkpoint *checkpoint;
    bool quantized;
    Kernels kernels;
    Progress progress;
} Loader;

static bool is_packed(const Loader *loader, const Parameter *parameter)
{
    return loader->quantized && parameter->packable;
}

/* The bytes that a parameter's first `rows` rows take. */
static size_t size_of_rows(const Loader *loader, const Parameter *parameter, int rows)
{
    int cols = parameter->weight->values.cols;
    return is_packed(loader, parameter) ? packed_size(rows, cols) : sizeof(float) * rows * cols;
}

static size_t size_of(const Loader *loader, const Parameter *parameter)
{
    return roundup(size_of_rows(loader, parameter, parameter->weight->values.rows), 64);
}

/* A model saved without its output head has no "model." before its names. */
static const StoredTensor *find(const Loader *loader, const Parameter *parameter, Error *error)
{
    const char *name = parameter->name, *bare = name + strlen("model.");
    if (strncmp(name, "model.", strlen("model.")) == 0 && checkpoint_has(loader->checkpoint, bare))
        name = bare;
    return checkpoint_require(loader->checkpoint, name, parameter->shape.rank,
                              parameter->shape.sizes, error);
}

static bool convert_rows(const Loader *loader, const Parameter *parameter,
                         const StoredTensor *stored, int first, int rows, char *out, Error *error)
{
    int cols = parameter->weight->values.cols;
    bool packed = is_packed(loader, parameter);
    float *values = packed ? allocate(rows, cols * sizeof *values, error) : (float *)out;
    if (!values) return false;
    bool finite = stored_tensor_read(stored, (size_t)first * cols, (size_t)rows * cols, values);
    for (int r = 0; packed && r < rows; r += PANEL_COLUMNS) {
        PanelSource source = {values + (size_t)r * cols,    cols, 1,
                              MIN(PANEL_COLUMNS, rows - r), cols, false};
        loader->kernels.pack(&source, out + packed_size(r, cols));
    }
    if (packed) free(values);
    checkpoint_release_pages(loader->checkpoint);
    return finite || FAIL(error, ASR_ERROR_FORMAT, "%s: tensor %s holds NaN or infinity",
                          loader->folder, stored->name);
}

static bool convert(const Loader *loader, const ParameterList *parameters, Weights *weights,
                    Error *error)
{
    weights->made = pages_reserve(weights->size, PAGES_DENSE);
    if (!weights->made) return FAIL_MEMORY(error);
    const char *activity = loader->quantized ? "packing the model" : "loading the model";
    size_t offset = 0;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        const StoredTensor *stored = find(loader, parameter, error);
        int rows = parameter->weight->values.rows;
        for (int first = 0; first < rows; first += ROWS_AT_ONCE) {
            size_t at = offset + size_of_rows(loader, parameter, first);
            if (!progress_report(loader->progress, activity, at, weights->size, error) ||
                !convert_rows(loader, parameter, stored, first, MIN(ROWS_AT_ONCE, rows - first),
                              (char *)weights->made + at, error)) {
                return false;
            }
        }
        offset += size_of(loader, parameter);
    }
    return progress_report(loader->progress, activity, offset, weights->size, error);
}

static void bind(const Loader *loader, const ParameterList *parameters, const char *content)
{
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        if (is_packed(loader, parameter)) {
            parameter->weight->packed = content;
        } else {
            parameter->weight->values.data = (float *)content;
        }
        content += size_of(loader, parameter);
    }
}

static bool load(const Loader *loader, const ParameterList *parameters, Weights *weights,
                 Error *error)
{
    uint64_t key = random_mix(checkpoint_identity(loader->checkpoint), PACKING_VERSION);
    for (size_t i = 0; i < parameters->count; i++) {
        if (!find(loader, &parameters->items[i], error)) return false;
        weights->size += size_of(loader, &parameters->items[i]);
        key = random_mix(key, weights->size);
    }
    const char *content =
        loader->quantized ? packed_cache_open(loader->folder, key, weights->size, &weights->cached)
                          : NULL;
    if (!content) {
        if (!convert(loader, parameters, weights, error)) return false;
        content = weights->made;
        if (loader->quantized) packed_cache_save(loader->folder, key, content, weights->size);
    }
    bind(loader, parameters, content);
    return true;
}

bool weights_load(Weights *weights, const char *folder, Checkpoint *checkpoint,
                  const ParameterList *parameters, bool quantized, Progress progress, Error *error)
{
    *weights = (Weights){0};
    Loader loader = {folder, checkpoint, quantized, .progress = progress};
    return kernels_init(&loader.kernels, error) && load(&loader, parameters, weights, error);
}

void weights_free(Weights *weights)
{
    file_unmap(&weights->cached);
    pages_release(weights->made, weights->size);
    *weights = (Weights){0};
}
