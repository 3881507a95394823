#include "models/weights/weight_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"

#define EMBEDDING_NAME "model.decoder.embed_tokens.weight"
#define OUTPUT_NAME "proj_out.weight"

bool weight_files_open(WeightFiles *files, const char *folder, BaseLocator *locate_base,
                       Progress progress, Error *error)
{
    *files = (WeightFiles){0};
    if (adapter_is_in(folder)) {
        files->adapter_folder = text_format(error, "%s", folder);
        if (!files->adapter_folder || !adapter_open(&files->adapter, folder, error)) return false;
        files->folder = locate_base(folder, progress, error);
        if (!files->folder) return false;
    } else {
        files->folder = text_format(error, "%s", folder);
    }
    if (files->folder) files->checkpoint = checkpoint_open(files->folder, error);
    if (!files->checkpoint && files->adapter.base && error->status != ASR_ERROR_CANCELLED)
        error_prefix(error, "%s/" ADAPTER_CONFIG ": base_model_name_or_path", folder);
    return files->checkpoint;
}

void weight_files_close(WeightFiles *files)
{
    checkpoint_close(files->checkpoint);
    adapter_close(&files->adapter);
    free(files->folder);
    free(files->adapter_folder);
    *files = (WeightFiles){0};
}

/* NULL if it is absent. A model saved without its output head has no "model." before its names. */
static const char *stored_name(const WeightFiles *files, const char *name)
{
    const char *bare = parameter_bare_name(name);
    if (checkpoint_has(files->checkpoint, bare)) return bare;
    return checkpoint_has(files->checkpoint, name) ? name : NULL;
}

static bool adapter_unties(const WeightFiles *files)
{
    return adapter_changes(&files->adapter, OUTPUT_NAME) ||
           adapter_changes(&files->adapter, EMBEDDING_NAME);
}

/* Of two tied tensors, a file may keep either. */
static const StoredTensor *find(const WeightFiles *files, const Parameter *parameter, Error *error)
{
    bool is_embedding = strcmp(parameter->name, EMBEDDING_NAME) == 0;
    bool is_output = strcmp(parameter->name, OUTPUT_NAME) == 0;
    const char *name = stored_name(files, parameter->name);
    if (!name && is_embedding) name = stored_name(files, OUTPUT_NAME);
    if (!name && is_output && adapter_unties(files)) name = stored_name(files, EMBEDDING_NAME);
    return checkpoint_require(files->checkpoint, name ? name : parameter->name,
                              parameter->shape.rank, parameter->shape.sizes, error);
}

static bool are_equal(const WeightFiles *files, const StoredTensor *a, const StoredTensor *b)
{
    enum { RUN = 1024, RUNS_HELD = 1024 };
    if (a->data == b->data && a->type == b->type && !a->strided && !b->strided) return true;
    float first[RUN], second[RUN];
    for (size_t at = 0; at < a->count; at += RUN) {
        size_t count = MIN(RUN, a->count - at);
        stored_tensor_read(a, at, count, first);
        stored_tensor_read(b, at, count, second);
        for (size_t i = 0; i < count; i++) {
            if (first[i] != second[i]) return false;
        }
        if (at / RUN % RUNS_HELD == 0) checkpoint_release_pages(files->checkpoint);
    }
    return true;
}

bool weight_files_have_own_output(const WeightFiles *files, int vocabulary, int width)
{
    if (adapter_unties(files)) return true;
    const char *embedding = stored_name(files, EMBEDDING_NAME);
    if (!embedding || !stored_name(files, OUTPUT_NAME)) return false;
    /* weight_files_check will report it. */
    Error fault;
    const int64_t shape[] = {vocabulary, width};
    const StoredTensor *in = checkpoint_require(files->checkpoint, embedding, 2, shape, &fault),
                       *out = checkpoint_require(files->checkpoint, OUTPUT_NAME, 2, shape, &fault);
    return !in || !out || !are_equal(files, in, out);
}

bool weight_files_check(const WeightFiles *files, const ParameterList *parameters, Error *error)
{
    for (size_t i = 0; i < parameters->count; i++) {
        if (!find(files, &parameters->items[i], error)) return false;
    }
    return adapter_check(&files->adapter, parameters, error);
}

uint64_t weight_files_identity(const WeightFiles *files)
{
    uint64_t identity = checkpoint_identity(files->checkpoint);
    const StoredAdapter *adapter = &files->adapter;
    if (!files->adapter_folder) return identity;
    return random_mix(identity, adapter_identity(adapter));
}

/* FNV-1a, over values that are rounded to the nearest BF16, as torch does it. */
uint64_t weight_files_fingerprint(const WeightFiles *files, const ParameterList *parameters)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (const Parameter *one = parameters->items; one < parameters->items + parameters->count;
         one++) {
        Error ignored;
        int count = one->weight->values.cols;
        float *row = allocate(count, sizeof *row, &ignored);
        bool ok = row && weight_files_read(files, one, 0, 1, row, &ignored);
        for (int i = 0; ok && i < count; i++) {
            uint32_t bits = 0;
            if (row[i] != 0) memcpy(&bits, &row[i], sizeof bits); /* -0 counts as 0 */
            hash = (hash ^ (bits + 0x7fff + (bits >> 16 & 1)) >> 16) * 0x100000001b3U;
        }
        free(row);
        if (!ok) return 0;
    }
    return hash;
}

bool weight_files_read(const WeightFiles *files, const Parameter *parameter, int first, int rows,
                       float *values, Error *error)
{
    const StoredTensor *stored = find(files, parameter, error);
    if (!stored) return false;
    size_t cols = parameter->weight->values.cols;
    bool finite = stored_tensor_read(stored, first * cols, rows * cols, values);
    /* Keeps a first run's memory small. */
    checkpoint_release_pages(files->checkpoint);
    if (!finite)
        return FAIL(error, ASR_ERROR_FORMAT, "%s: tensor %s holds NaN or infinity", files->folder,
                    stored->name);
    return adapter_apply(&files->adapter, parameter, first, rows, values, error);
}
