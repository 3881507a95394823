#include "device/own_memory.h"

#include <stdlib.h>

#include "base/buffer.h"

enum { ALIGNMENT = 256 }; /* at which cuBLAS is fastest */

bool device_check(Device *device, Error *error)
{
    Error *own = &device->error;
    if (own->status == ASR_OK) return true;
    bool advises = own->status == ASR_ERROR_MEMORY && device->remedy;
    error_set(error, own->status, "%s: %s%s%s", device->name, own->message, advises ? "; " : "",
              advises ? device->remedy : "");
    if (own->status == ASR_ERROR_MEMORY) own->status = ASR_OK;
    return false;
}

bool device_wait(Device *device, Error *error)
{
    if (device->own_memory) device->own_memory->wait(device);
    return device_check(device, error);
}

bool device_fail_memory(Device *device, Error *error)
{
    return device_check(device, error) && FAIL_MEMORY(error);
}

/* Puts a free block that is large enough at `index`, from which on all are free. None is released,
 * since popped bytes must last until they are overwritten. */
static bool provide_block(DeviceStack *stack, Device *device, size_t index, size_t size)
{
    size_t found = index;
    while (found < stack->count && stack->blocks[found].size < size) found++;
    if (found == stack->count) {
        Error ignored;
        if (!array_reserve(&stack->blocks, &stack->capacity, found + 1, sizeof *stack->blocks,
                           &ignored))
            return false;
        size = MAX(size, device->block_size);
        stack->blocks[found] =
            (struct DeviceBlock){device->own_memory->allocate(device, size), size};
        if (!stack->blocks[found].data) return false;
        stack->count++;
    }
    struct DeviceBlock block = stack->blocks[found];
    stack->blocks[found] = stack->blocks[index];
    stack->blocks[index] = block;
    return true;
}

void *device_stack_push(DeviceStack *stack, Device *device, ArenaMark *top, size_t size)
{
    size_t count = top->device_blocks, start = roundup(top->device_used, ALIGNMENT);
    if (!count || start + size > stack->blocks[count - 1].size) {
        if (!provide_block(stack, device, count++, size)) return NULL;
        start = 0;
    }
    top->device_blocks = count;
    top->device_used = start + size;
    return stack->blocks[count - 1].data + start;
}

void device_stack_free(DeviceStack *stack, Device *device)
{
    for (size_t i = 0; i < stack->count; i++)
        device->table->release(device, stack->blocks[i].data, stack->blocks[i].size);
    free(stack->blocks);
    *stack = (DeviceStack){0};
}
