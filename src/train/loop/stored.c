#include "train/loop/stored.h"

#include <stdlib.h>

#include "store/safetensors_write.h"

static const char *const prefixes[] = {"", "first_moment.", "second_moment."};

static size_t tensor_count(const Trainer *trainer, StoredParts parts)
{
    return trainer->parameters->count * (parts == STORED_WEIGHTS ? 1 : COUNT_OF(prefixes));
}

/* Describes the `index`th tensor, and returns where its values lie; NULL if it is frozen. */
static float *locate(const Trainer *trainer, size_t index, NewTensor *tensor)
{
    const ParameterList *list = trainer->parameters;
    const Parameter *parameter = &list->items[index % list->count];
    if (parameter->frozen) return NULL;
    size_t part = index / list->count;
    float *arrays[] = {trainer->values, trainer->first_moments, trainer->second_moments};
    float *values = arrays[part] + (parameter->weight->values.data - trainer->values);
    *tensor = (NewTensor){"", parameter->shape.rank, parameter->shape.sizes, .values = values};
    snprintf(tensor->name, sizeof tensor->name, "%s%s", prefixes[part], parameter->name);
    return values;
}

bool stored_write(const Trainer *trainer, StoredParts parts, json_t *metadata, const char *path,
                  Error *error)
{
    size_t most = tensor_count(trainer, parts), count = 0;
    NewTensor *tensors = allocate(most, sizeof *tensors, error);
    if (!tensors) return false;
    for (size_t i = 0; i < most; i++) count += locate(trainer, i, &tensors[count]) != NULL;
    bool ok = metadata ? safetensors_write(path, tensors, count, metadata, error)
                       : safetensors_write_model(path, tensors, count, error);
    free(tensors);
    return ok;
}

bool stored_read(Trainer *trainer, StoredParts parts, const SafetensorsFile *file, Error *error)
{
    for (size_t i = 0; i < tensor_count(trainer, parts); i++) {
        NewTensor wanted;
        float *values = locate(trainer, i, &wanted);
        if (!values) continue;
        const StoredTensor *found =
            safetensors_require(file, wanted.name, wanted.rank, wanted.shape, error);
        if (!found) return false;
        if (!stored_tensor_read(found, 0, found->count, values)) {
            return FAIL(error, ASR_ERROR_FORMAT, "%s: tensor %s holds NaN or infinity", file->path,
                        wanted.name);
        }
    }
    return true;
}

bool stored_write_model(const Trainer *trainer, const char *path, Error *error)
{
    return stored_write(trainer, STORED_WEIGHTS, NULL, path, error);
}

bool stored_read_mean(Trainer *trainer, const RunFolder *folder, const int *epochs, int count,
                      Error *error)
{
    double *sums = allocate(trainer->count, sizeof *sums, error);
    bool ok = sums;
    for (int i = 0; ok && i < count; i++) {
        SafetensorsFile file = {0};
        RunPath path = run_folder_epoch(folder, epochs[i]);
        ok = safetensors_verify(path.text, error) && safetensors_open(&file, path.text, error) &&
             stored_read(trainer, STORED_WEIGHTS, &file, error);
        safetensors_close(&file);
        for (size_t j = 0; ok && j < trainer->count; j++) sums[j] += trainer->values[j];
    }
    for (size_t j = 0; ok && j < trainer->count; j++) trainer->values[j] = (float)(sums[j] / count);
    free(sums);
    return ok;
}
