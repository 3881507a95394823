#include "ops/context.h"

#include <stdalign.h>
#include <string.h>

#include "base/random.h"

struct TapeRecord {
    TapeRecord *previous;
    Backward *backward;
    alignas(max_align_t) char call[];
};

bool context_ok(Context *context)
{
    if (context->error.status != ASR_OK) return false;
    if (context->device && !device_check(context->device, &context->error)) return false;
    return !context->interrupted || !atomic_load(context->interrupted) ||
           FAIL(&context->error, ASR_ERROR_CANCELLED, "interrupted");
}

void context_require_memory(Context *context, bool ok)
{
    if (!ok && context_ok(context)) error_set(&context->error, ASR_ERROR_MEMORY, "out of memory");
}

uint64_t context_next_key(Context *context)
{
    return context->random_key = random_mix(context->random_key, 0);
}

void *context_push(Context *context, size_t size)
{
    if (!context_ok(context)) return NULL;
    void *memory = arena_push(&context->arena, size);
    context_require_memory(context, memory);
    return memory;
}

void *context_push_on_device(Context *context, size_t size)
{
    if (!context->device->own_memory) return context_push(context, size);
    if (!context_ok(context)) return NULL;
    void *memory = device_stack_push(&context->stack, context->device, &context->arena.top, size);
    context_require_memory(context, memory);
    return memory;
}

Tensor context_tensor(Context *context, int rows, int cols, bool differentiable)
{
    Tensor tensor = {.rows = rows, .cols = cols};
    tensor.data = context_push_on_device(context, tensor_size(tensor));
    if (differentiable && context->recording)
        tensor.grad = context_push_on_device(context, tensor_size(tensor));
    if (tensor.grad)
        context->device->table->clear(context->device, tensor.grad, tensor_size(tensor));
    return tensor;
}

Tensor context_keep_only(Context *context, ArenaMark mark, Tensor result)
{
    if (context->recording) return result;
    arena_pop_to(&context->arena, mark);
    Tensor kept = context_tensor(context, result.rows, result.cols, false);
    if (kept.data && kept.data != result.data) {
        context->device->table->copy(context->device, kept.data, result.data, tensor_size(kept));
    }
    return kept;
}

void context_record(Context *context, Tensor out, Backward *backward, const void *call, size_t size)
{
    TapeRecord *record = out.grad ? context_push(context, sizeof *record + size) : NULL;
    if (!record) return;
    record->previous = context->tape;
    record->backward = backward;
    memcpy(record->call, call, size);
    context->tape = record;
}

static void pass_milestone(Context *context, const void *milestone)
{
    if (context->watcher.watch)
        context->watcher.watch(context->watcher.user, *(const int *)milestone);
}

void context_milestone(Context *context, Tensor x, int milestone)
{
    context_record(context, x, pass_milestone, &milestone, sizeof milestone);
}

void context_backward(Context *context)
{
    for (; context->tape && context_ok(context); context->tape = context->tape->previous) {
        context->tape->backward(context, context->tape->call);
        pass_milestone(context, &(int){NO_MILESTONE});
    }
    if (context->error.status == ASR_OK) device_check(context->device, &context->error);
}

void context_reset(Context *context)
{
    arena_pop_to(&context->arena, (ArenaMark){0});
    context->tape = NULL;
}

void context_free(Context *context)
{
    device_stack_free(&context->stack, context->device);
    arena_free(&context->arena);
    context->tape = NULL;
}
