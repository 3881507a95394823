#include "train/loop/learner.h"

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
    if (parameter->role == ROLE_MATRIX) return 1 / sqrt(values.cols);
    if (parameter->role == ROLE_FILTERS) return 1 / sqrt(values.rows);
    return parameter->role == ROLE_TOKENS || parameter->role == ROLE_POSITIONS
               ? sqrt(3.0 / values.cols)
               : 0;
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

bool learner_declare(Learner *learner, const TransformerConfig *config, DeviceChoice device,
                     Error *error)
{
    *learner = (Learner){.context = {.device = device_open(device, error)}};
    return learner->context.device && placement_check_ops(learner->context.device, config, error) &&
           transformer_init(&learner->network, config, error);
}

bool learner_allocate(Learner *learner, size_t first_random, uint64_t seed, Error *error)
{
    Device *device = learner->context.device;
    const ParameterList *parameters = &learner->network.parameters;
    for (const Parameter *one = parameters->items; one < parameters->items + parameters->count;
         one++)
        *(one->frozen ? &learner->frozen_count : &learner->count) += count_of(one);
    learner->values = device->table->reserve(device, learner_size(learner));
    if (!learner->values) return device_fail_memory(device, error);
    if (device->own_memory && comm_size() > 1) {
        learner->host_gradients = allocate(learner->count, sizeof(float), error);
        if (!learner->host_gradients) return false;
    }
    learner->gradients = learner->values + learner->count;
    learner->first_moments = learner->gradients + learner->count;
    learner->second_moments = learner->first_moments + learner->count;
    size_t changing = 0, frozen = LEARNER_ARRAYS * learner->count;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        size_t *offset = parameter->frozen ? &frozen : &changing;
        parameter->weight->values.data = learner->values + *offset;
        parameter->weight->values.grad = parameter->frozen ? NULL : learner->gradients + *offset;
        *offset += count_of(parameter);
        if (i >= first_random && !initialize(device, parameter, seed, error)) return false;
    }
    return device_wait(device, error);
}

bool learner_init(Learner *learner, const TransformerConfig *config, int threads, uint64_t seed,
                  Error *error)
{
    return learner_declare(learner, config, (DeviceChoice){.threads = threads}, error) &&
           learner_allocate(learner, 0, seed, error);
}

void learner_free(Learner *learner)
{
    Device *device = learner->context.device;
    if (learner->values) device->table->release(device, learner->values, learner_size(learner));
    free(learner->host_gradients);
    context_free(&learner->context);
    transformer_free(&learner->network);
    device_free(device);
    *learner = (Learner){0};
}

static bool run_objective(Learner *learner, bool recording, const Objective *objective,
                          const Examples *examples, uint64_t key, Losses *losses, Error *error)
{
    Context *context = &learner->context;
    context->recording = recording;
    objective_run(context, &learner->network, objective, examples, key, losses);
    if (context->error.status == ASR_OK) return true;
    *error = context->error;
    return false;
}

bool learner_accumulate(Learner *learner, const Objective *objective, const Examples *examples,
                        uint64_t key, Losses *losses, Error *error)
{
    return run_objective(learner, true, objective, examples, key, losses, error);
}

bool learner_evaluate(Learner *learner, const Objective *objective, const Examples *examples,
                      Losses *losses, Error *error)
{
    return run_objective(learner, false, objective, examples, 0, losses, error);
}

void learner_clear_gradients(Learner *learner)
{
    Device *device = learner->context.device;
    device->table->clear(device, learner->gradients, learner->count * sizeof(float));
}

double learner_update(Learner *learner, const AdamSettings *settings, int64_t tokens)
{
    Device *device = learner->context.device;
    double norm = sqrt(device->table->sum_of_squares(device, learner->gradients, learner->count)) /
                  (double)tokens;
    double clipping = settings->clip > 0 && norm > settings->clip ? settings->clip / norm : 1;
    if (!(norm * clipping < LARGEST_NORM)) {
        learner_clear_gradients(learner);
        return INFINITY;
    }
    double updates = (double)++learner->updates;
    AdamCall call = {
        .gradient_scale = (float)(clipping / (double)tokens),
        .beta1 = (float)settings->beta1,
        .beta2 = (float)settings->beta2,
        .step = (float)(settings->learning_rate / (1 - pow(settings->beta1, updates))),
        .second_correction = (float)(1 / sqrt(1 - pow(settings->beta2, updates))),
        .epsilon = (float)settings->epsilon,
    };
    const ParameterList *parameters = &learner->network.parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        if (parameter->frozen) continue;
        size_t at = parameter->weight->values.data - learner->values;
        call.state =
            (AdamState){learner->values + at, learner->gradients + at, learner->first_moments + at,
                        learner->second_moments + at, count_of(parameter)};
        call.shrink = parameter->shape.rank > 1
                          ? (float)(1 - settings->learning_rate * settings->weight_decay)
                          : 1;
        device->table->adam(device, &call);
    }
    /* Validation reads the values through a device of its own. */
    if (device->own_memory) device->own_memory->wait(device);
    return norm;
}
