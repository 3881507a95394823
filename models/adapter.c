#include "models/adapter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "store/checkpoint.h"

#define MERGE_IT "; merge it in PEFT, and give that model"

static const char *weights_in(const char *folder)
{
    if (folder_holds(folder, ADAPTER_WEIGHTS)) return ADAPTER_WEIGHTS;
    return folder_holds(folder, ADAPTER_TORCH_WEIGHTS) ? ADAPTER_TORCH_WEIGHTS : NULL;
}

bool adapter_is_in(const char *folder)
{
    return folder_holds(folder, ADAPTER_CONFIG) && weights_in(folder) && !checkpoint_is_in(folder);
}

/* Other variants of LoRA store tensors of their own, which adapter_check finds. */
static bool check_plain(const json_t *config, Error *error)
{
    const char *type = json_string_value(json_object_get(config, "peft_type"));
    if (!type || strcmp(type, "LORA") != 0)
        return FAIL(error, ASR_ERROR_FORMAT, "peft_type is not LORA" MERGE_IT);
    static const char *const variants[] = {"alpha_pattern", "layer_replication", "fan_in_fan_out",
                                           "alora_invocation_tokens"};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        const json_t *value = json_object_get(config, variants[i]);
        if (json_is_true(value) || json_object_size(value) || json_array_size(value))
            return FAIL(error, ASR_ERROR_FORMAT, "%s is not supported" MERGE_IT, variants[i]);
    }
    const char *start = json_string_value(json_object_get(config, "init_lora_weights"));
    return !start || strcmp(start, "gaussian") == 0 || strcmp(start, "eva") == 0 ||
           strcmp(start, "orthogonal") == 0 ||
           FAIL(error, ASR_ERROR_FORMAT,
                "init_lora_weights is %s, which changes the base model too" MERGE_IT, start);
}

static bool read_config(StoredAdapter *adapter, const json_t *config, Error *error)
{
    enum { USUAL_ALPHA = 8 };
    if (!check_plain(config, error)) return false;
    const json_t *alpha = json_object_get(config, "lora_alpha");
    if (alpha && !json_is_number(alpha))
        return FAIL(error, ASR_ERROR_FORMAT, "lora_alpha must be a number");
    adapter->alpha = alpha ? json_number_value(alpha) : USUAL_ALPHA;
    adapter->stabilised = json_is_true(json_object_get(config, "use_rslora"));
    const char *base = json_string_value(json_object_get(config, "base_model_name_or_path"));
    if (!base || !*base)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "set base_model_name_or_path to the model that the adapter changes");
    adapter->base = text_format(error, "%s", base);
    return adapter->base;
}

bool adapter_open(StoredAdapter *adapter, const char *folder, Error *error)
{
    *adapter = (StoredAdapter){0};
    char *described = text_format(error, "%s/" ADAPTER_CONFIG, folder);
    char *stored = text_format(error, "%s/%s", folder, weights_in(folder));
    json_t *config = described && stored ? json_read_object(described, error) : NULL;
    bool ok = config && read_config(adapter, config, error);
    if (config && !ok) error_prefix(error, "%s", described);
    ok = ok && checkpoint_open_file(&adapter->file, stored, error);
    json_decref(config);
    free(described);
    free(stored);
    return ok;
}

void adapter_close(StoredAdapter *adapter)
{
    safetensors_close(&adapter->file);
    free(adapter->base);
    *adapter = (StoredAdapter){0};
}

static const StoredTensor *find_factor(const StoredAdapter *adapter, const Parameter *parameter,
                                       char letter)
{
    if (!adapter->file.count || parameter->role != ROLE_MATRIX) return NULL;
    char name[sizeof parameter->name + 40];
    snprintf(name, sizeof name, ADAPTER_PREFIX "%.*s.lora_%c.weight",
             (int)(strlen(parameter->name) - strlen(".weight")), parameter->name, letter);
    return safetensors_find(&adapter->file, name);
}

static bool fits(const StoredTensor *down, const StoredTensor *up, Tensor weight)
{
    if (!down || !up || down->rank < 2 || up->rank < 2) return false;
    int64_t rank = down->shape[0];
    return down->type != ELEMENT_OTHER && up->type != ELEMENT_OTHER && rank >= 1 &&
           rank <= MAX_ADAPTER_RANK && up->shape[0] == weight.rows &&
           (int64_t)down->count == rank * weight.cols && (int64_t)up->count == rank * weight.rows;
}

bool adapter_check(const StoredAdapter *adapter, const ParameterList *parameters, Error *error)
{
    const SafetensorsFile *file = &adapter->file;
    bool *used = allocate(file->count, sizeof *used, error);
    if (!used) return false;
    for (const Parameter *one = parameters->items; one < parameters->items + parameters->count;
         one++) {
        const StoredTensor *down = find_factor(adapter, one, 'A'),
                           *up = find_factor(adapter, one, 'B');
        if (fits(down, up, one->weight->values))
            used[down - file->tensors] = used[up - file->tensors] = true;
    }
    size_t first = 0;
    while (first < file->count && used[first]) first++;
    free(used);
    return first == file->count ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: tensor %s is not one of two LoRA factors that fit a matrix of %s" MERGE_IT,
                file->path, file->tensors[first].name, adapter->base);
}

void adapter_merge(const Adapter *adapter, int first, int rows, float *values)
{
    Tensor down = adapter->down.values, up = adapter->up.values;
    for (int r = 0; r < rows; r++) {
        float *restrict out = values + (size_t)r * down.cols;
        for (int k = 0; k < down.rows; k++) {
            const float *restrict from = tensor_row(down, k);
            float factor = adapter->scale * tensor_row(up, first + r)[k];
            for (int i = 0; i < down.cols; i++) out[i] += factor * from[i];
        }
    }
}

bool adapter_apply(const StoredAdapter *adapter, const Parameter *parameter, int first, int rows,
                   float *values, Error *error)
{
    const StoredTensor *down = find_factor(adapter, parameter, 'A'),
                       *up = find_factor(adapter, parameter, 'B');
    if (!down || !up) return true;
    int rank = (int)down->shape[0];
    float *factors = allocate(down->count + (size_t)rows * rank, sizeof *factors, error);
    if (!factors) return false;
    Adapter part = {{.values = {factors, NULL, rank, parameter->weight->values.cols}},
                    {.values = {factors + down->count, NULL, rows, rank}},
                    (float)(adapter->alpha / (adapter->stabilised ? sqrt(rank) : rank))};
    bool finite =
        stored_tensor_read(down, 0, down->count, part.down.values.data) &&
        stored_tensor_read(up, (size_t)first * rank, (size_t)rows * rank, part.up.values.data);
    if (finite) adapter_merge(&part, 0, rows, values);
    free(factors);
    return finite || FAIL(error, ASR_ERROR_FORMAT, "%s: the factors of %s hold NaN or infinity",
                          adapter->file.path, parameter->name);
}
