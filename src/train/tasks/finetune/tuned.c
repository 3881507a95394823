#include "train/tasks/finetune/tuned.h"

#include <fnmatch.h>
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

/* The encoder's positions are sinusoids, which transformers keeps fixed too. A short context is
 * learned from the decoder's states, and the output layer must go on fitting those. */
static bool choose_parts(Transformer *network, const Finetuning *finetuning,
                         const FinetuneRequest *request, const FinetuneConfig *config, Error *error)
{
    ParameterList *list = &network->parameters;

    size_t own = list->count, changing = 0;
    for (size_t i = 0; i < own; i++) {
        Parameter *parameter = &list->items[i];
        bool fixed =
            parameter->frozen || parameter->weight == &network->encoder.positions ||
            is_listed(parameter, request->freeze, finetuning->parts) ||
            (request->short_context && is_listed(parameter, "embeddings", finetuning->parts));
        parameter->frozen = fixed || request->lora;
        changing += !parameter->frozen;
        if (request->lora && !fixed &&
            can_adapt(parameter, request->lora_modules, finetuning->modules))
            add_adapter(list, i, config);
    }
    if (list->error.status != ASR_OK) return FAIL_MEMORY(error);
    return changing || list->count > own ||
           FAIL(error, ASR_ERROR_USAGE,
                "nothing is left to train; freeze less, or name some --lora-modules");
}

bool tuned_init(Trainer *trainer, const Model *original, const WeightFiles *files,
                const FinetuneRequest *request, const FinetuneConfig *config, int threads,
                uint64_t *fingerprint, Error *error)
{
    DeviceChoice device = finetune_device(request);
    device.threads = threads;
    device.exact = config->precision == PRECISION_F32;
    if (!trainer_declare(trainer, &original->network->config, device, error)) return false;
    const ParameterList *list = &trainer->network.parameters;
    size_t own = list->count;
    bool ok =
        weight_files_check(files, list, error) &&
        choose_parts(&trainer->network, original->family->finetuning, request, config, error) &&
        trainer_allocate(trainer, own, (uint64_t)config->common.loop.seed, error);
    trainer->context.recomputes = config->recompute == RECOMPUTE_ALWAYS;
    trainer->context.coarse = config->precision == PRECISION_INT8;
    *fingerprint = 0;
    if (!ok || !trainer_map(trainer, HOST_WRITE, error)) return false;
    for (size_t i = 0; ok && i < own; i++) {
        Tensor values = list->items[i].weight->values;
        ok = weight_files_read(files, &list->items[i], 0, values.rows, values.data, error);
        *fingerprint = random_mix_bytes(*fingerprint, values.data, tensor_size(values));
    }
    return trainer_unmap(trainer, HOST_WRITE, ok, error);
}

static bool is_adapted(const Parameter *parameter)
{
    return parameter->linear && parameter->linear->adapter.scale != 0;
}

static bool is_factor(const Parameter *parameter)
{
    return strstr(parameter->name, ".lora_");
}

static bool read_merged(const void *user, size_t index, int first, int rows, float *values,
                        Error *error)
{
    (void)error;
    const Parameter *parameter = &((const Trainer *)user)->network.parameters.items[index];
    Tensor own = parameter->weight->values;
    memcpy(values, tensor_row(own, first), sizeof *values * rows * own.cols);
    if (is_adapted(parameter)) adapter_merge(&parameter->linear->adapter, first, rows, values);
    return true;
}

WeightSource tuned_weights(const Trainer *trainer)
{
    return (WeightSource){trainer, read_merged};
}

static NewTensor describe(const Parameter *parameter, const char *prefix)
{
    NewTensor tensor = {"", parameter->shape.rank, parameter->shape.sizes,
                        parameter->weight->values.data};
    snprintf(tensor.name, sizeof tensor.name, "%s%s", prefix, parameter->name);
    return tensor;
}

/* The merged matrices go in the arena, which is large already and idle now. */
bool tuned_write_model(Trainer *trainer, const char *path, Error *error)
{
    const ParameterList *list = &trainer->network.parameters;
    Arena *arena = &trainer->context.arena;
    ArenaMark mark = arena->top;
    NewTensor *tensors = arena_push(arena, list->count * sizeof *tensors);
    size_t count = 0;
    bool ok = tensors;
    for (; ok && count < list->count && !is_factor(&list->items[count]); count++) {
        const Parameter *parameter = &list->items[count];
        tensors[count] = describe(parameter, "");
        if (!is_adapted(parameter)) continue;
        float *merged = arena_push(arena, tensor_size(parameter->weight->values));
        tensors[count].values = merged;
        ok =
            merged && read_merged(trainer, count, 0, parameter->weight->values.rows, merged, error);
    }
    ok = ok ? safetensors_write_model(path, tensors, count, error) : FAIL_MEMORY(error);
    arena_pop_to(arena, mark);
    return ok;
}

/* Modules go by their full names, since a frozen part has no adapters. */
bool tuned_write_adapter(const Trainer *trainer, const char *base, const FinetuneConfig *config,
                         const char *folder, Error *error)
{
    const ParameterList *list = &trainer->network.parameters;
    NewTensor *tensors = allocate(list->count, sizeof *tensors, error);
    json_t *targets = json_array();
    size_t count = 0;
    bool ok = tensors;
    for (const Parameter *one = list->items; ok && one < list->items + list->count; one++) {
        if (is_factor(one)) tensors[count++] = describe(one, ADAPTER_PREFIX);
        if (is_adapted(one))
            ok = json_array_append_new(
                     targets, json_stringn(one->name, strlen(one->name) - strlen(".weight"))) == 0;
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
