/* What every op is given. After the first error ops do nothing, and return tensors that have a
 * shape but no data, so model code needs no checks and its caller makes one. */
#ifndef ASR_OPS_CONTEXT_H
#define ASR_OPS_CONTEXT_H

#include <stdatomic.h>

#include "device/own_memory.h"

typedef struct TapeRecord TapeRecord;

enum { NO_MILESTONE = -1 };

/* Is called between the ops of a backward pass, and at each milestone that it passes. */
typedef struct {
    void (*watch)(void *user, int milestone);
    void *user;
} Watcher;

/* Start from {.device = ...}. */
typedef struct {
    Device *device;
    Arena arena;
    DeviceStack stack;
    bool recording;      /* ops go on the tape, and their results have gradients */
    TapeRecord *tape;    /* the latest op */
    bool coarse;         /* while recording, the products of linear layers may be in int8 */
    bool recomputes;     /* see op_recompute */
    bool quantized;      /* attention may be done in int8, which has no backward pass */
    float dropout;       /* the rate while recording */
    uint64_t random_key; /* moves on at each site of dropout or noise */
    const atomic_bool *interrupted; /* optional */
    Watcher watcher;                /* optional */
    Error error;
} Context;

/* False after an error or an interruption. */
bool context_ok(Context *context);

/* Notes that memory ran out, unless `ok`. */
void context_require_memory(Context *context, bool ok);

/* The key for the next site of randomness. */
uint64_t context_next_key(Context *context);

/* Temporary memory; NULL after an error. */
void *context_push(Context *context, size_t size);

/* The same, where the device keeps tensors. */
void *context_push_on_device(Context *context, size_t size);

/* Unwritten. While recording, it has a zeroed gradient if `differentiable`. */
Tensor context_tensor(Context *context, int rows, int cols, bool differentiable);

/* Ends a stretch of work that began when `context->arena.top` was `mark`, and frees all of it but
 * `result`, which moves. While recording nothing is freed, since the backward pass needs it. */
Tensor context_keep_only(Context *context, ArenaMark mark, Tensor result);

/* Puts a copy of `call` on the tape, if `out` has a gradient. What it points to must last. */
typedef void Backward(Context *context, const void *call);
void context_record(Context *context, Tensor out, Backward *backward, const void *call,
                    size_t size);

/* When the backward pass gets here, it has finished with every op that follows. */
void context_milestone(Context *context, Tensor x, int milestone);

/* Runs the tape in reverse, from the gradients that the caller has put on its results. */
void context_backward(Context *context);

/* Frees every tensor and the tape, and keeps any error. */
void context_reset(Context *context);
void context_free(Context *context);

#endif
