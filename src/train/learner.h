/* A network with float parameters that can change: their gradients, and AdamW's state. */
#ifndef ASR_TRAIN_LEARNER_H
#define ASR_TRAIN_LEARNER_H

#include "train/objective.h"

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
} Learner;

typedef struct {
    double learning_rate, beta1, beta2, epsilon;
    double weight_decay; /* of matrices; never of biases or norms */
    double clip;         /* the largest norm of the gradient; 0 for no limit */
} AdamSettings;

/* With random values, which depend on the seed and each parameter's name. Call learner_free even if
 * this fails. */
bool learner_init(Learner *learner, const TransformerConfig *config, int threads, uint64_t seed,
                  Error *error);
/* The same in two steps, between which the caller may freeze parameters and add some. Those before
 * `first_random` in the list are left for the caller to fill. */
bool learner_declare(Learner *learner, const TransformerConfig *config, int threads, Error *error);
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
