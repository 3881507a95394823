#include "models/weights/weights.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "base/random.h"
#include "kernels/kernels.h"
#include "store/packed_cache.h"
#include "store/safetensors_write.h"

/* Raise it whenever packing would give other bytes. */
enum { PACKING_VERSION = 1 };

enum { ROWS_AT_ONCE = 1024 };

typedef struct {
    WeightSource source;
    const ParameterList *parameters;
    bool quantized;
    Kernels kernels;
    Progress progress;
} WeightLoader;

static bool is_packed(const WeightLoader *loader, const Parameter *parameter)
{
    return loader->quantized && parameter->packable;
}

/* The bytes that a parameter's first `rows` rows take. */
static size_t size_of_rows(const WeightLoader *loader, const Parameter *parameter, int rows)
{
    int cols = parameter->weight->values.cols;
    return is_packed(loader, parameter) ? packed_size(rows, cols) : sizeof(float) * rows * cols;
}

static const void *lent_panels(const WeightLoader *loader, const Parameter *parameter)
{
    const WeightSource *source = &loader->source;
    return source->lend ? source->lend(source->user, parameter - loader->parameters->items) : NULL;
}

static size_t size_of(const WeightLoader *loader, const Parameter *parameter)
{
    if (lent_panels(loader, parameter)) return 0;
    return roundup(size_of_rows(loader, parameter, parameter->weight->values.rows), 64);
}

static bool convert_rows(const WeightLoader *loader, size_t index, int first, int rows, char *out,
                         Error *error)
{
    const Parameter *parameter = &loader->parameters->items[index];
    int cols = parameter->weight->values.cols;
    bool packed = is_packed(loader, parameter);
    float *values = packed ? allocate(rows, cols * sizeof *values, error) : (float *)out;
    if (!values) return false;
    bool ok = loader->source.read(loader->source.user, index, first, rows, values, error);
    for (int r = 0; ok && packed && r < rows; r += PANEL_COLUMNS) {
        PanelSource source = {values + (size_t)r * cols,    cols, 1,
                              MIN(PANEL_COLUMNS, rows - r), cols, false};
        loader->kernels.pack(&source, out + packed_size(r, cols));
    }
    if (packed) free(values);
    return ok;
}

static bool convert(WeightLoader *loader, Weights *weights, Error *error)
{
    const ParameterList *parameters = loader->parameters;
    if (!kernels_init(&loader->kernels, error)) return false;
    weights->made = pages_reserve(weights->size, PAGES_DENSE);
    if (!weights->made) return FAIL_MEMORY(error);
    const char *activity = loader->quantized ? "packing the model" : "loading the model";
    size_t offset = 0;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        int rows = lent_panels(loader, parameter) ? 0 : parameter->weight->values.rows;
        for (int first = 0; first < rows; first += ROWS_AT_ONCE) {
            size_t at = offset + size_of_rows(loader, parameter, first);
            if (!progress_report(loader->progress, activity, at, weights->size, error) ||
                !convert_rows(loader, i, first, MIN(ROWS_AT_ONCE, rows - first),
                              (char *)weights->made + at, error)) {
                return false;
            }
        }
        offset += size_of(loader, parameter);
    }
    return progress_report(loader->progress, activity, offset, weights->size, error);
}

static void bind(const WeightLoader *loader, const char *content)
{
    const ParameterList *parameters = loader->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        if (is_packed(loader, parameter)) {
            const void *lent = lent_panels(loader, parameter);
            parameter->weight->packed = lent ? lent : content;
        } else {
            parameter->weight->values.data = (float *)content;
        }
        content += size_of(loader, parameter);
    }
}

/* Adds up the size, and returns the key with every parameter's place mixed in. */
static uint64_t lay_out(const WeightLoader *loader, Weights *weights, uint64_t key)
{
    for (size_t i = 0; i < loader->parameters->count; i++) {
        weights->size += size_of(loader, &loader->parameters->items[i]);
        key = random_mix(key, weights->size);
    }
    return key;
}

typedef struct {
    const WeightFiles *files;
    const ParameterList *parameters;
} Stored;

static bool read_stored(const void *user, size_t index, int first, int rows, float *values,
                        Error *error)
{
    const Stored *stored = user;
    return weight_files_read(stored->files, &stored->parameters->items[index], first, rows, values,
                             error);
}

static bool verify(const WeightFiles *files, Error *error)
{
    return checkpoint_verify(files->checkpoint, error) &&
           (!files->adapter_folder || safetensors_verify(files->adapter.file.path, error));
}

bool weights_load(Weights *weights, const WeightFiles *files, const ParameterList *parameters,
                  bool quantized, Progress progress, Error *error)
{
    *weights = (Weights){0};
    WeightLoader loader = {{&(Stored){files, parameters}, .read = read_stored},
                           parameters,
                           quantized,
                           .progress = progress};
    if (!weight_files_check(files, parameters, error)) return false;
    uint64_t key =
        lay_out(&loader, weights, random_mix(weight_files_identity(files), PACKING_VERSION));
    PackedSource source = files->adapter_folder
                              ? (PackedSource){files->adapter_folder, files->folder, key}
                              : (PackedSource){files->folder, NULL, key};
    packed_cache_trim();
    const char *content =
        quantized ? packed_cache_open(source, weights->size, &weights->cached) : NULL;
    if (!content) {
        if (!verify(files, error) || !convert(&loader, weights, error)) return false;
        content = weights->made;
        if (quantized) packed_cache_save(source, content, weights->size);
    }
    bind(&loader, content);
    return true;
}

bool weights_pack(Weights *weights, WeightSource source, const ParameterList *parameters,
                  Error *error)
{
    *weights = (Weights){0};
    WeightLoader loader = {source, parameters, .quantized = true};
    lay_out(&loader, weights, 0);
    if (!convert(&loader, weights, error)) return false;
    bind(&loader, weights->made);
    return true;
}

const void *weights_pack_transpose(Arena *arena, Tensor matrix, Error *error)
{
    Kernels kernels;
    if (!kernels_init(&kernels, error)) return NULL;
    char *panels = arena_push(arena, packed_size(matrix.cols, matrix.rows));
    if (!panels) error_set(error, ASR_ERROR_MEMORY, "out of memory");
    for (int c = 0; panels && c < matrix.cols; c += PANEL_COLUMNS) {
        PanelSource source = {matrix.data + c, 1,
                              matrix.cols,     MIN(PANEL_COLUMNS, matrix.cols - c),
                              matrix.rows,     false};
        kernels.pack(&source, panels + packed_size(c, matrix.rows));
    }
    return panels;
}

void weights_free(Weights *weights)
{
    file_unmap(&weights->cached);
    pages_release(weights->made, weights->size);
    *weights = (Weights){0};
}
