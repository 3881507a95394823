/* A network with float parameters that can change: their gradients, and AdamW's state. */
#ifndef ASR_TRAIN_LOOP_LEARNER_H
#define ASR_TRAIN_LOOP_LEARNER_H

#include "device/choice.h"
#include "train/tasks/recognition/objective.h"

enum { LEARNER_ARRAYS = 4 }; /* values, gradients and two moments, in one reservation */

/* Must not move once it is initialised. */
typedef struct {
    Transformer network;
    Context context;
    /* Each holds every parameter that is not frozen, in the order of `network.parameters`, at the
     * same offsets. */
    float *values, *gradients, *first_moments, *second_moments;
    size_t count, frozen_count; /* frozen values follow those arrays */
    size_t shared_count;        /* gradients at the end that are on their way to the other ranks */
    int64_t updates;
    /* Only on a device with its own memory. */
    float *device_values;  /* during a visit */
    float *host_gradients; /* for sums over the ranks */
} Learner;

static inline size_t learner_size(const Learner *learner)
{
    return sizeof(float) * (LEARNER_ARRAYS * learner->count + learner->frozen_count);
}

typedef struct {
    double learning_rate, beta1, beta2, epsilon;
    double weight_decay; /* of matrices; never of biases or norms */
    double clip;         /* the largest norm of the gradient; 0 for no limit */
} AdamSettings;

/* On the CPU, with random values, which depend on the seed and each parameter's name. Call
 * learner_free even if this fails. */
bool learner_init(Learner *learner, const TransformerConfig *config, int threads, uint64_t seed,
                  Error *error);
/* The same on any device, in two steps, between which the caller may freeze parameters and add
 * some. Those before `first_random` in the list are left for the caller to fill. */
bool learner_declare(Learner *learner, const TransformerConfig *config, DeviceChoice device,
                     Error *error);
bool learner_allocate(Learner *learner, size_t first_random, uint64_t seed, Error *error);

void learner_free(Learner *learner);

/* Adds a batch's gradient to those since the last update. */
bool learner_accumulate(Learner *learner, const Objective *objective, const Examples *examples,
                        uint64_t key, Losses *losses, Error *error);

/* The losses alone, with no dropout or sampling. */
bool learner_evaluate(Learner *learner, const Objective *objective, const Examples *examples,
                      Losses *losses, Error *error);

void learner_clear_gradients(Learner *learner);

/* Divides the gradient by `tokens`, clips it, takes a step and clears it. Returns its norm before
 * clipping. One that is not finite, or too large to square, gives infinity and is only cleared. */
double learner_update(Learner *learner, const AdamSettings *settings, int64_t tokens);

#endif
