/* A network's float parameters as they change: their values, their gradients, and AdamW's state. */
#ifndef ASR_TRAIN_LOOP_TRAINER_H
#define ASR_TRAIN_LOOP_TRAINER_H

#include "device/choice.h"
#include "models/layers/transformer.h"
#include "train/loop/measures.h"

enum { TRAINER_ARRAYS = 4 }; /* values, gradients and two moments, in one reservation */

/* Must not move once it is initialised. */
typedef struct {
    const ParameterList *parameters;
    Transformer network; /* which those belong to, unless they are borrowed */
    Context context;
    /* Each holds every parameter that is not frozen, in the order of `parameters`, at the
     * same offsets. */
    float *values, *gradients, *first_moments, *second_moments;
    size_t count, frozen_count; /* frozen values follow those arrays */
    size_t shared_count;        /* gradients at the end that are on their way to the other ranks */
    int64_t updates;
    /* Only on a device with its own memory. */
    float *device_values;  /* while it is mapped */
    float *host_gradients; /* for sums over the ranks */
} Trainer;

static inline size_t trainer_size(const Trainer *trainer)
{
    return sizeof(float) * (TRAINER_ARRAYS * trainer->count + trainer->frozen_count);
}

typedef struct {
    double learning_rate, beta1, beta2, epsilon;
    double weight_decay; /* of matrices; never of biases or norms */
    double clip;         /* the largest norm of the gradient; 0 for no limit */
    double token_brake;  /* the share of the rate that tokens' embeddings go without */
} AdamSettings;

/* A Transformer on the CPU, with random values, which depend on the seed and each parameter's name.
 * Call trainer_free even if this fails. */
bool trainer_init(Trainer *trainer, const TransformerConfig *config, int threads, uint64_t seed,
                  Error *error);
/* The same on any device, in two steps, between which the caller may freeze parameters and add
 * some. Those before `first_random` in the list are left for the caller to fill, and a frozen one
 * that it has packed gets no floats. */
bool trainer_declare(Trainer *trainer, const TransformerConfig *config, DeviceChoice device,
                     Error *error);
/* In place of trainer_declare, for a network of another kind, whose list it borrows. */
bool trainer_open(Trainer *trainer, const ParameterList *parameters, DeviceChoice device,
                  Error *error);
bool trainer_allocate(Trainer *trainer, size_t first_random, uint64_t seed, Error *error);

void trainer_free(Trainer *trainer);

/* After a batch: resets the context, and passes on any error that its ops met. */
bool trainer_end_pass(Context *context, Error *error);

void trainer_clear_gradients(Trainer *trainer);

/* Divides the gradient by `targets`, clips it, takes a step and clears it. Returns its norm before
 * clipping. One that is not finite, or too large to square, gives infinity and is only cleared. */
double trainer_update(Trainer *trainer, const AdamSettings *settings, int64_t targets);

#endif
