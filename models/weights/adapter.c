#include "models/weights/adapter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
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
    static const char *const variants[] = {"layer_replication", "fan_in_fan_out",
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

/* PEFT takes the keys for regular expressions, but people write names. */
static bool read_alphas(StoredAdapter *adapter, const json_t *config, Error *error)
{
    adapter->alphas = json_incref(json_object_get(config, "alpha_pattern"));
    const char *key = NULL;
    json_t *alpha = NULL;
    json_object_foreach(adapter->alphas, key, alpha)
    {
        if (!json_is_number(alpha) || strpbrk(key + (*key == '^'), "^$*+?|\\()[]{}"))
            return FAIL(error, ASR_ERROR_FORMAT,
                        "alpha_pattern must map plain names to numbers, unlike '%.80s'" MERGE_IT,
                        key);
    }
    return true;
}

static bool read_config(StoredAdapter *adapter, const json_t *config, Error *error)
{
    enum { USUAL_ALPHA = 8 };
    if (!check_plain(config, error) || !read_alphas(adapter, config, error)) return false;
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
    json_decref(adapter->alphas);
    free(adapter->base);
    *adapter = (StoredAdapter){0};
}

uint64_t adapter_identity(const StoredAdapter *adapter)
{
    uint64_t identity = random_mix(adapter->file.map.identity, adapter->stabilised);
    const char *key = NULL;
    json_t *alpha = NULL;
    json_object_foreach(adapter->alphas, key, alpha)
    {
        identity = random_mix_bytes(identity, key, strlen(key));
        identity = random_mix_bytes(identity, &(double){json_number_value(alpha)}, sizeof(double));
    }
    return random_mix_bytes(identity, &adapter->alpha, sizeof adapter->alpha);
}

/* What an adapter holds for one parameter. Any may be NULL. */
typedef struct {
    const StoredTensor *whole; /* replaces it: from modules_to_save, or a trained bias */
    const StoredTensor *down, *up;
    const StoredTensor *lengths; /* of its rows, in DoRA */
} Change;

/* The tensor whose name is that of the parameter's module, then these two. */
static const StoredTensor *find_exactly(const StoredAdapter *adapter, const char *parameter,
                                        const char *part, const char *suffix)
{
    char name[200];
    snprintf(name, sizeof name, ADAPTER_PREFIX "%.*s%s%s",
             (int)(strrchr(parameter, '.') - parameter), parameter, part, suffix);
    return safetensors_find(&adapter->file, name);
}

/* Parakeet's modules have no "model." before their names. */
static const StoredTensor *find_part(const StoredAdapter *adapter, const char *parameter,
                                     const char *part, const char *suffix)
{
    const StoredTensor *found = find_exactly(adapter, parameter, part, suffix);
    return found ? found : find_exactly(adapter, parameter_bare_name(parameter), part, suffix);
}

static Change find_change(const StoredAdapter *adapter, const char *name)
{
    Change change = {0};
    if (!adapter->file.count) return change;
    const char *suffix = strrchr(name, '.');
    change.whole = find_part(adapter, name, "", suffix);
    if (!change.whole) change.whole = find_part(adapter, name, ".base_layer", suffix);
    if (strcmp(suffix, ".weight") != 0) return change;
    change.down = find_part(adapter, name, ".lora_A", suffix);
    change.up = find_part(adapter, name, ".lora_B", suffix);
    change.lengths = find_part(adapter, name, ".lora_magnitude_vector", "");
    if (!change.lengths)
        change.lengths = find_part(adapter, name, ".lora_magnitude_vector", suffix);
    return change;
}

bool adapter_changes(const StoredAdapter *adapter, const char *name)
{
    Change change = find_change(adapter, name);
    return change.whole || change.down;
}

static bool has_count(const StoredTensor *tensor, size_t count)
{
    return tensor && tensor->type != ELEMENT_OTHER && tensor->count == count;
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
        Change change = find_change(adapter, one->name);
        Tensor weight = one->weight->values;
        if (has_count(change.whole, (size_t)weight.rows * weight.cols) &&
            change.whole->shape[0] == one->shape.sizes[0])
            used[change.whole - file->tensors] = true;
        bool is_matrix = one->role == ROLE_MATRIX || one->role == ROLE_EXACT_MATRIX;
        if (!is_matrix || !fits(change.down, change.up, weight)) continue;
        used[change.down - file->tensors] = used[change.up - file->tensors] = true;
        if (has_count(change.lengths, (size_t)weight.rows))
            used[change.lengths - file->tensors] = true;
    }
    size_t first = 0;
    while (first < file->count && used[first]) first++;
    free(used);
    return first == file->count || FAIL(error, ASR_ERROR_FORMAT,
                                        "%s: tensor %s is not one of two LoRA factors that fit a "
                                        "matrix of %s, nor a copy of a parameter" MERGE_IT,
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

/* A key of alpha_pattern names the end of a module's name, or after "^" all of it. */
static double alpha_of(const StoredAdapter *adapter, const char *parameter)
{
    const char *key = NULL, *end = strrchr(parameter, '.');
    json_t *alpha = NULL;
    json_object_foreach(adapter->alphas, key, alpha)
    {
        bool whole = *key == '^';
        size_t length = strlen(key + whole);
        if (length > (size_t)(end - parameter)) continue;
        const char *start = end - length;
        if (memcmp(start, key + whole, length) == 0 &&
            (start == parameter || start == parameter_bare_name(parameter) ||
             (!whole && start[-1] == '.')))
            return json_number_value(alpha);
    }
    return adapter->alpha;
}

static bool set_lengths(const StoredTensor *lengths, int first, int rows, int cols, float *values)
{
    for (int r = 0; r < rows; r++, values += cols) {
        float wanted = 0;
        double squares = 0;
        for (int i = 0; i < cols; i++) squares += (double)values[i] * values[i];
        if (!stored_tensor_read(lengths, (size_t)first + r, 1, &wanted)) return false;
        for (int i = 0; squares > 0 && i < cols; i++) values[i] *= (float)(wanted / sqrt(squares));
    }
    return true;
}

bool adapter_apply(const StoredAdapter *adapter, const Parameter *parameter, int first, int rows,
                   float *values, Error *error)
{
    Change change = find_change(adapter, parameter->name);
    const StoredTensor *down = change.down, *up = change.up;
    int cols = parameter->weight->values.cols;
    bool finite = !change.whole || stored_tensor_read(change.whole, (size_t)first * cols,
                                                      (size_t)rows * cols, values);
    if (finite && down && up) {
        int rank = (int)down->shape[0];
        float *factors = allocate(down->count + (size_t)rows * rank, sizeof *factors, error);
        if (!factors) return false;
        Adapter part = {{.values = {factors, NULL, rank, cols}},
                        {.values = {factors + down->count, NULL, rows, rank}},
                        (float)(alpha_of(adapter, parameter->name) /
                                (adapter->stabilised ? sqrt(rank) : rank))};
        finite =
            stored_tensor_read(down, 0, down->count, part.down.values.data) &&
            stored_tensor_read(up, (size_t)first * rank, (size_t)rows * rank, part.up.values.data);
        if (finite) adapter_merge(&part, 0, rows, values);
        free(factors);
        finite =
            finite && (!change.lengths || set_lengths(change.lengths, first, rows, cols, values));
    }
    return finite || FAIL(error, ASR_ERROR_FORMAT, "%s: the factors of %s hold NaN or infinity",
                          adapter->file.path, parameter->name);
}
