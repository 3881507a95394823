/* Trades time for memory: a stretch of ops forgets its tape, and runs again in the backward pass.
 */
#include <string.h>

#include "ops/ops.h"

typedef struct {
    Stretch *run;
    const void *call;
    Tensor x, out;
    uint64_t random_key; /* so that dropout repeats */
} Recomputation;

static void replay_backward(Context *context, const void *argument)
{
    const Recomputation *replay = argument;
    TapeRecord *tape = context->tape;
    ArenaMark mark = context->arena.top;
    context->tape = NULL;
    context->random_key = replay->random_key;
    Tensor y = replay->run(context, replay->call, replay->x);
    if (context_ok(context))
        context->device->table->copy(context->device, y.grad, replay->out.grad, tensor_size(y));
    context_backward(context);
    arena_pop_to(&context->arena, mark);
    context->tape = tape;
}

Tensor op_recompute(Context *context, Stretch *run, const void *call, size_t size, Tensor x)
{
    if (!context->recording || !context->recomputes) return run(context, call, x);
    void *kept = context_push(context, size);
    Recomputation replay = {run, kept, x, context_tensor(context, x.rows, x.cols, true),
                            context->random_key};
    if (!context_ok(context)) return replay.out;
    memcpy(kept, call, size);
    TapeRecord *tape = context->tape;
    ArenaMark mark = context->arena.top;
    Tensor y = run(context, call, x);
    if (context_ok(context))
        context->device->table->copy(context->device, replay.out.data, y.data, tensor_size(y));
    if (!y.grad) replay.out.grad = NULL;
    arena_pop_to(&context->arena, mark);
    context->tape = tape;
    context_record(context, replay.out, replay_backward, &replay, sizeof replay);
    return replay.out;
}
