#include "train/loop/trainer.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/random.h"
#include "comm/comm.h"
#include "transcribe/scheduler/placement.h"

#define LARGEST_NORM 1e18 /* whose square is still a float */

static size_t count_of(const Parameter *parameter)
{
    return tensor_size(parameter->weight->values) / sizeof(float);
}

/* Random values are uniform within this. Matrices follow PyTorch, at 1 / sqrt(inputs); embeddings
 * have a deviation of 1 / sqrt(width). */
static double initial_range(const Parameter *parameter)
{
    Tensor values = parameter->weight->values;
    switch (parameter->role) {
    case ROLE_MATRIX:
    case ROLE_EXACT_MATRIX:
        return 1 / sqrt(values.cols);
    case ROLE_FILTERS:
        return 1 / sqrt(values.rows);
    case ROLE_TOKENS:
    case ROLE_POSITIONS:
        return sqrt(3.0 / values.cols);
    case ROLE_BIAS:
    case ROLE_HEAD_BIAS:
    case ROLE_GAIN:
    case ROLE_STATISTIC:
        break;
    }
    return 0;
}

static bool initialize(Device *device, const Parameter *parameter, uint64_t key, Error *error)
{
    float *values = allocate(count_of(parameter), sizeof *values, error);
    if (!values) return false;
    for (const char *letter = parameter->name; *letter; letter++)
        key = random_mix(key, (unsigned char)*letter);
    double range = initial_range(parameter), centre = parameter->role == ROLE_GAIN;
    for (size_t i = 0; i < count_of(parameter); i++)
        values[i] = (float)(centre + range * (2 * random_uniform(key, i) - 1));
    device->table->copy(device, parameter->weight->values.data, values,
                        count_of(parameter) * sizeof *values);
    free(values);
    return true;
}

bool trainer_open(Trainer *trainer, const ParameterList *parameters, DeviceChoice device,
                  Error *error)
{
    *trainer = (Trainer){parameters, .context = {.device = device_open(device, error)}};
    return trainer->context.device;
}

bool trainer_declare(Trainer *trainer, const TransformerConfig *config, DeviceChoice device,
                     Error *error)
{
    return trainer_open(trainer, &trainer->network.parameters, device, error) &&
           placement_check_ops(trainer->context.device, config, error) &&
           transformer_init(&trainer->network, config, error);
}

bool trainer_allocate(Trainer *trainer, size_t first_random, uint64_t seed, Error *error)
{
    Device *device = trainer->context.device;
    const ParameterList *parameters = trainer->parameters;
    for (const Parameter *one = parameters->items; one < parameters->items + parameters->count;
         one++) {
        if (one->weight->packed) continue;
        *(one->frozen ? &trainer->frozen_count : &trainer->count) += count_of(one);
    }
    trainer->values = device->table->reserve(device, trainer_size(trainer));
    if (!trainer->values) return device_fail_memory(device, error);
    if (device->own_memory && comm_size() > 1) {
        trainer->host_gradients = allocate(trainer->count, sizeof(float), error);
        if (!trainer->host_gradients) return false;
    }
    trainer->gradients = trainer->values + trainer->count;
    trainer->first_moments = trainer->gradients + trainer->count;
    trainer->second_moments = trainer->first_moments + trainer->count;
    size_t changing = 0, frozen = TRAINER_ARRAYS * trainer->count;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        if (parameter->weight->packed) continue;
        size_t *offset = parameter->frozen ? &frozen : &changing;
        parameter->weight->values.data = trainer->values + *offset;
        parameter->weight->values.grad = parameter->frozen ? NULL : trainer->gradients + *offset;
        *offset += count_of(parameter);
        if (i >= first_random && !initialize(device, parameter, seed, error)) return false;
    }
    return device_wait(device, error);
}

bool trainer_init(Trainer *trainer, const TransformerConfig *config, int threads, uint64_t seed,
                  Error *error)
{
    return trainer_declare(trainer, config, (DeviceChoice){.threads = threads}, error) &&
           trainer_allocate(trainer, 0, seed, error);
}

void trainer_free(Trainer *trainer)
{
    Device *device = trainer->context.device;
    if (trainer->values) device->table->release(device, trainer->values, trainer_size(trainer));
    free(trainer->host_gradients);
    context_free(&trainer->context);
    transformer_free(&trainer->network);
    device_free(device);
    *trainer = (Trainer){0};
}

bool trainer_end_pass(Context *context, Error *error)
{
    context_reset(context);
    if (!context_ok(context)) *error = context->error;
    return context_ok(context);
}

void trainer_clear_gradients(Trainer *trainer)
{
    Device *device = trainer->context.device;
    device->table->clear(device, trainer->gradients, trainer->count * sizeof(float));
}

double trainer_update(Trainer *trainer, const AdamSettings *settings, int64_t targets)
{
    Device *device = trainer->context.device;
    double norm = sqrt(device->table->sum_of_squares(device, trainer->gradients, trainer->count)) /
                  (double)targets;
    double clipping = settings->clip > 0 && norm > settings->clip ? settings->clip / norm : 1;
    if (!(norm * clipping < LARGEST_NORM)) {
        trainer_clear_gradients(trainer);
        return INFINITY;
    }
    double updates = (double)++trainer->updates;
    double first_correction = 1 - pow(settings->beta1, updates);
    AdamCall call = {
        .gradient_scale = (float)(clipping / (double)targets),
        .beta1 = (float)settings->beta1,
        .beta2 = (float)settings->beta2,
        .second_correction = (float)(1 / sqrt(1 - pow(settings->beta2, updates))),
        .epsilon = (float)settings->epsilon,
    };
    const ParameterList *parameters = trainer->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        if (parameter->frozen) continue;
        size_t at = parameter->weight->values.data - trainer->values;
        call.state =
            (AdamState){trainer->values + at, trainer->gradients + at, trainer->first_moments + at,
                        trainer->second_moments + at, count_of(parameter)};
        double rate = settings->learning_rate *
                      (parameter->role == ROLE_TOKENS ? 1 - settings->token_brake : 1);
        call.step = (float)(rate / first_correction);
        call.shrink = parameter->shape.rank > 1 && parameter->role != ROLE_HEAD_BIAS
                          ? (float)(1 - rate * settings->weight_decay)
                          : 1;
        device->table->adam(device, &call);
    }
    /* Validation reads the values through a device of its own. */
    if (device->own_memory) device->own_memory->wait(device);
    return norm;
}
