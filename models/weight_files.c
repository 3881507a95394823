#include "models/weight_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "models/locate.h"

bool weight_files_open(WeightFiles *files, const char *folder, Progress progress, Error *error)
{
    *files = (WeightFiles){0};
    if (adapter_is_in(folder)) {
        files->adapter_folder = text_format(error, "%s", folder);
        if (!files->adapter_folder || !adapter_open(&files->adapter, folder, error)) return false;
        files->folder = model_locate_base(folder, progress, error);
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

/* A model saved without its output head has no "model." before its names. */
static const StoredTensor *find(const WeightFiles *files, const Parameter *parameter, Error *error)
{
    const char *name = parameter->name, *bare = name + strlen("model.");
    if (strncmp(name, "model.", strlen("model.")) == 0 && checkpoint_has(files->checkpoint, bare))
        name = bare;
    return checkpoint_require(files->checkpoint, name, parameter->shape.rank,
                              parameter->shape.sizes, error);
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
    identity = random_mix(random_mix(identity, adapter->file.map.identity), adapter->stabilised);
    return random_mix_bytes(identity, &adapter->alpha, sizeof adapter->alpha);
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
