/* For a device with memory of its own. It works behind its caller, so its failures come late. */
#ifndef ASR_DEVICE_OWN_MEMORY_H
#define ASR_DEVICE_OWN_MEMORY_H

#include "base/arena.h"
#include "device/device.h"

/* Reports a failure since the last check. The device can go on after a lack of memory. */
bool device_check(Device *device, Error *error);

/* The same, once all its work is done. */
bool device_wait(Device *device, Error *error);

/* After `reserve` has failed. Returns false. */
bool device_fail_memory(Device *device, Error *error);

/* The part of an arena that is on the device. Its top is in the arena's mark, so that one pop frees
 * both. Start from {0}. */
typedef struct {
    struct DeviceBlock {
        char *data;
        size_t size;
    } * blocks;
    size_t count, capacity;
} DeviceStack;

/* Unwritten. NULL if memory has run out. */
void *device_stack_push(DeviceStack *stack, Device *device, ArenaMark *top, size_t size);
void device_stack_free(DeviceStack *stack, Device *device);

#endif
