#include "train/tasks/finetune/tuned.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/options/suggest.h"
#include "base/random.h"
#include "store/hub/hub.h"
#include "store/safetensors_write.h"
#include "train/loop/host_copy.h"

/* Copies the next name in a list, and returns the rest; NULL at its end. */
static const char *next_name(const char *list, char name[32])
{
    if (!list || !*(list += strspn(list, ", "))) return NULL;
    size_t length = strcspn(list, ", ");
    snprintf(name, 32, "%.*s", (int)MIN(length, 32), list);
    return list + length;
}

static bool check_list(const char *flag, const char *list, const ParameterGroup *known,
                       Error *error)
{
    for (char name[32]; (list = next_name(list, name));) {
        Suggestion suggestion = {.typed = name};
        const ParameterGroup *part = known;
        for (; part->name && strcmp(part->name, name) != 0; part++)
            suggestion_offer(&suggestion, part->name);
        if (part->name) continue;
        if (suggestion.nearest)
            return FAIL(error, ASR_ERROR_USAGE, "%s: there is no '%s'; did you mean %s?", flag,
                        name, suggestion.nearest);
        return FAIL(error, ASR_ERROR_USAGE, "%s: there is no '%s'; see 'asr finetune --help'", flag,
                    name);
    }
    return true;
}

bool tuned_check_names(const Finetuning *finetuning, const FinetuneRequest *request, Error *error)
{
    return check_list("--freeze", request->freeze, finetuning->parts, error) &&
           check_list("--lora-modules", request->lora_modules, finetuning->modules, error);
}

static bool is_listed(const Parameter *parameter, const char *list, const ParameterGroup *known)
{
    for (char name[32]; (list = next_name(list, name));) {
        for (const ParameterGroup *part = known; part->name; part++) {
            if (strcmp(part->name, name) == 0 && fnmatch(part->pattern, parameter->name, 0) == 0)
                return true;
        }
    }
    return false;
}

/* With no list, every module can. */
static bool can_adapt(const Parameter *parameter, const char *list, const ParameterGroup *modules)
{
    if (!parameter->linear) return false;
    if (list) return is_listed(parameter, list, modules);
    for (const ParameterGroup *module = modules; module->name; module++) {
        if (fnmatch(module->pattern, parameter->name, 0) == 0) return true;
    }
    return false;
}

/* The adapter starts as nothing, since `up` is zero. */
static void add_adapter(ParameterList *list, size_t index, const FinetuneConfig *config)
{
    const Parameter matrix = list->items[index];
    Adapter *adapter = &matrix.linear->adapter;
    char module[sizeof matrix.name];
    snprintf(module, sizeof module, "%.*s", (int)(strlen(matrix.name) - strlen(".weight")),
             matrix.name);
    adapter->scale = (float)(config->lora_alpha / config->lora_rank);
    parameters_add(list, &adapter->down, module, "lora_A.weight",
                   (Shape){2, {config->lora_rank, matrix.shape.sizes[1]}}, ROLE_MATRIX);
    parameters_add(list, &adapter->up, module, "lora_B.weight",
                   (Shape){2, {matrix.shape.sizes[0], config->lora_rank}}, ROLE_BIAS);
}

/* The encoder's block that has it: -1 before the first, and INT_MAX after the last. */
static int block_of(const Parameter *parameter)
{
    static const char encoder[] = "model.encoder.", blocks[] = "model.encoder.layers.";
    if (strncmp(parameter->name, blocks, strlen(blocks)) == 0)
        return (int)strtol(parameter->name + strlen(blocks), NULL, 10);
    bool before = strncmp(parameter->name, encoder, strlen(encoder)) == 0 &&
                  !strstr(parameter->name, "layer_norm");
    return before ? -1 : INT_MAX;
}

/* The encoder's positions are sinusoids, which transformers keeps fixed too. A short context is
 * learned from the decoder's states, and the output layer must go on fitting those. Parakeet's stem
 * would need a tape of megabytes for each second. */
static bool choose_parts(TunedNetwork *tuned, const FinetuneRequest *request,
                         const FinetuneConfig *config, Error *error)
{
    const Finetuning *finetuning = tuned->original->family->finetuning;
    Transformer *network = &tuned->trainer.network;
    ParameterList *list = &network->parameters;
    const char *frozen = request->freeze ? request->freeze : finetuning->usually_frozen;
    int blocks = network->config.encoder.layers, lowest = blocks - config->layers;
    if (!lowest && learns_windows(tuned->original)) lowest = -1;
    size_t own = list->count, changing = 0;
    tuned->first_block = blocks;
    for (size_t i = 0; i < own; i++) {
        Parameter *parameter = &list->items[i];
        int block = block_of(parameter);
        bool fixed =
            parameter->frozen || block < lowest ||
            parameter->weight == &network->encoder.positions ||
            is_listed(parameter, frozen, finetuning->parts) ||
            (request->short_context && is_listed(parameter, "embeddings", finetuning->parts));
        parameter->frozen = fixed || request->lora;
        if (fixed ||
            (request->lora && !can_adapt(parameter, request->lora_modules, finetuning->modules)))
            continue;
        changing++;
        tuned->first_block = MIN(tuned->first_block, block);
        if (request->lora) add_adapter(list, i, config);
    }
    if (list->error.status != ASR_OK) return FAIL_MEMORY(error);
    return changing || FAIL(error, ASR_ERROR_USAGE,
                            "nothing is left to train; freeze less, or name some --lora-modules");
}

static size_t own_count(const TunedNetwork *tuned)
{
    return tuned->original->network->parameters.count;
}

/* The original's int8, if the parameter is frozen and has any. */
static const void *frozen_panels(const TunedNetwork *tuned, size_t index)
{
    return tuned->trainer.network.parameters.items[index].frozen
               ? tuned->original->network->parameters.items[index].weight->packed
               : NULL;
}

static bool load_parameter(TunedNetwork *tuned, const Parameter *parameter, Error *error)
{
    Weight *weight = parameter->weight;
    Tensor values = weight->values;
    if (weight->packed) values.data = allocate(1, tensor_size(values), error);
    bool ok = values.data &&
              weight_files_read(tuned->files, parameter, 0, values.rows, values.data, error);
    if (ok)
        tuned->fingerprint = random_mix_bytes(tuned->fingerprint, values.data, tensor_size(values));
    if (!weight->packed) return ok;
    if (ok && block_of(parameter) >= tuned->first_block) {
        weight->packed_transpose = weights_pack_transpose(&tuned->transposes, values, error);
        ok = weight->packed_transpose;
    }
    free(values.data);
    return ok;
}

bool tuned_init(TunedNetwork *tuned, const Model *original, const WeightFiles *files,
                const FinetuneRequest *request, const FinetuneConfig *config, int threads,
                Error *error)
{
    *tuned = (TunedNetwork){.original = original, .files = files};
    Trainer *trainer = &tuned->trainer;
    DeviceChoice device = finetune_device(request);
    device.threads = threads;
    device.exact = config->precision == PRECISION_F32;
    const ParameterList *list = &trainer->network.parameters;
    if (!trainer_declare(trainer, &original->network->config, device, error) ||
        !weight_files_check(files, list, error) || !choose_parts(tuned, request, config, error))
        return false;
    trainer->context.recomputes = config->recompute == RECOMPUTE_ALWAYS;
    trainer->context.coarse = config->precision == PRECISION_INT8;
    bool packs = trainer->context.coarse && !trainer->context.device->own_memory;
    for (size_t i = 0; packs && i < own_count(tuned); i++)
        list->items[i].weight->packed = frozen_panels(tuned, i);
    if (!trainer_allocate(trainer, own_count(tuned), (uint64_t)config->common.loop.seed, error) ||
        !trainer_map(trainer, HOST_WRITE, error))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < own_count(tuned); i++)
        ok = load_parameter(tuned, &list->items[i], error);
    return trainer_unmap(trainer, HOST_WRITE, ok, error);
}

void tuned_free(TunedNetwork *tuned)
{
    trainer_free(&tuned->trainer);
    arena_free(&tuned->transposes);
}

static bool is_adapted(const Parameter *parameter)
{
    return parameter->linear && parameter->linear->adapter.scale != 0;
}

bool tuned_restore(TunedNetwork *tuned, Error *error)
{
    for (size_t i = 0; i < own_count(tuned); i++) {
        const Parameter *parameter = &tuned->trainer.network.parameters.items[i];
        Tensor values = parameter->weight->values;
        if (is_adapted(parameter)) {
            Tensor up = parameter->linear->adapter.up.values;
            memset(up.data, 0, tensor_size(up));
        }
        if (!parameter->frozen &&
            !weight_files_read(tuned->files, parameter, 0, values.rows, values.data, error))
            return false;
    }
    return true;
}

static bool read_merged(const void *user, size_t index, int first, int rows, float *values,
                        Error *error)
{
    const TunedNetwork *tuned = user;
    const Parameter *parameter = &tuned->trainer.network.parameters.items[index];
    Tensor own = parameter->weight->values;
    if (own.data) {
        memcpy(values, tensor_row(own, first), sizeof *values * rows * own.cols);
    } else if (!weight_files_read(tuned->files, parameter, first, rows, values, error)) {
        return false;
    }
    if (is_adapted(parameter)) adapter_merge(&parameter->linear->adapter, first, rows, values);
    return true;
}

static const void *lend_unchanged(const void *user, size_t index)
{
    const TunedNetwork *tuned = user;
    return is_adapted(&tuned->trainer.network.parameters.items[index])
               ? NULL
               : frozen_panels(tuned, index);
}

WeightSource tuned_weights(const TunedNetwork *tuned)
{
    return (WeightSource){tuned, read_merged, lend_unchanged};
}

static const char *stored_name(const TunedNetwork *tuned, const Parameter *parameter)
{
    bool bare = tuned->original->family->finetuning->bare_names;
    return bare ? parameter_bare_name(parameter->name) : parameter->name;
}

static bool make_merged(const NewTensor *tensor, float *values, Error *error)
{
    const TunedNetwork *tuned = tensor->user;
    const Parameter *parameter = tensor->item;
    return read_merged(tuned, parameter - tuned->trainer.network.parameters.items, 0,
                       parameter->weight->values.rows, values, error);
}

static NewTensor describe(const TunedNetwork *tuned, const Parameter *parameter, const char *prefix)
{
    NewTensor tensor = {"",
                        parameter->shape.rank,
                        parameter->shape.sizes,
                        is_adapted(parameter) ? NULL : parameter->weight->values.data,
                        make_merged,
                        tuned,
                        parameter};
    snprintf(tensor.name, sizeof tensor.name, "%s%s", prefix, stored_name(tuned, parameter));
    return tensor;
}

static bool make_zeros(const NewTensor *tensor, float *values, Error *error)
{
    (void)error;
    memset(values, 0, sizeof *values * (tensor->rank ? tensor->shape[0] : 1));
    return true;
}

/* transformers also expects a bias on a Conformer's keys and a batch norm's count. Neither has any
 * effect. Returns whether this tensor's module has one, and the original had it too. */
static bool describe_idle(const TunedNetwork *tuned, const NewTensor *own, NewTensor *idle)
{
    bool counts = fnmatch("*.running_var", own->name, 0) == 0;
    if (!counts && fnmatch("*.k_proj.weight", own->name, 0) != 0) return false;
    *idle = (NewTensor){"", !counts, own->shape, .make = make_zeros};
    snprintf(idle->name, sizeof idle->name, "%.*s.%s", (int)(strrchr(own->name, '.') - own->name),
             own->name, counts ? "num_batches_tracked" : "bias");
    return checkpoint_has(tuned->files->checkpoint, idle->name);
}

bool tuned_write_model(const TunedNetwork *tuned, const char *path, Error *error)
{
    NewTensor *tensors = allocate(own_count(tuned), 2 * sizeof *tensors, error);
    size_t count = 0;
    for (size_t i = 0; tensors && i < own_count(tuned); i++) {
        NewTensor own = describe(tuned, &tuned->trainer.network.parameters.items[i], ""), idle;
        tensors[count++] = own;
        if (describe_idle(tuned, &own, &idle)) tensors[count++] = idle;
    }
    bool ok = tensors && safetensors_write_model(path, tensors, count, error);
    free(tensors);
    return ok;
}

/* Modules go by their full names, since a frozen part has no adapters. */
bool tuned_write_adapter(const TunedNetwork *tuned, const char *base, const FinetuneConfig *config,
                         const char *folder, Error *error)
{
    const ParameterList *list = &tuned->trainer.network.parameters;
    NewTensor *tensors = allocate(list->count, sizeof *tensors, error);
    json_t *targets = json_array();
    size_t count = 0;
    bool ok = tensors;
    for (const Parameter *one = list->items; ok && one < list->items + list->count; one++) {
        const char *name = stored_name(tuned, one);
        if (one >= list->items + own_count(tuned))
            tensors[count++] = describe(tuned, one, ADAPTER_PREFIX);
        if (is_adapted(one))
            ok = json_array_append_new(targets,
                                       json_stringn(name, strlen(name) - strlen(".weight"))) == 0;
    }
    /* PEFT has a key of its own for the revision. */
    const char *revision = model_name_revision(base);
    size_t name_size = revision ? (size_t)(revision - 1 - base) : strlen(base);
    json_t *described = json_pack(
        "{ss ss% ss* si sf sf ss sb so}", "peft_type", "LORA", "base_model_name_or_path", base,
        name_size, "revision", revision, "r", config->lora_rank, "lora_alpha", config->lora_alpha,
        "lora_dropout", 0.0, "bias", "none", "inference_mode", true, "target_modules", targets);
    char *weights = text_format(error, "%s/" ADAPTER_WEIGHTS, folder),
         *settings = text_format(error, "%s/" ADAPTER_CONFIG, folder);
    ok = ok && weights && settings ? json_write(settings, described, error) &&
                                         safetensors_write_model(weights, tensors, count, error)
                                   : FAIL_MEMORY(error);
    json_decref(described);
    free(weights);
    free(settings);
    free(tensors);
    return ok;
}
