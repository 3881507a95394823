#include "train/loop/host_copy.h"

#include "base/pages.h"

static void point_to(Trainer *trainer, float *values)
{
    const ParameterList *list = trainer->parameters;
    for (const Parameter *one = list->items; one < list->items + list->count; one++)
        one->weight->values.data = values + (one->weight->values.data - trainer->values);
    trainer->gradients = values + (trainer->gradients - trainer->values);
    trainer->first_moments = values + (trainer->first_moments - trainer->values);
    trainer->second_moments = values + (trainer->second_moments - trainer->values);
    trainer->values = values;
}

static bool carry(Trainer *trainer, int purposes, float *to, const float *from, Error *error)
{
    Device *device = trainer->context.device;
    size_t frozen = TRAINER_ARRAYS * trainer->count;
    size_t changing = purposes & HOST_OPTIMISER ? frozen : trainer->count;
    device->table->copy(device, to, from, changing * sizeof *to);
    device->table->copy(device, to + frozen, from + frozen, trainer->frozen_count * sizeof *to);
    return device_wait(device, error);
}

bool trainer_map(Trainer *trainer, int purposes, Error *error)
{
    if (!trainer->context.device->own_memory) return true;
    float *copy = pages_reserve(trainer_size(trainer), PAGES_DENSE);
    if (!copy) return FAIL_MEMORY(error);
    if (!carry(trainer, purposes, copy, trainer->values, error)) {
        pages_release(copy, trainer_size(trainer));
        return false;
    }
    trainer->device_values = trainer->values;
    point_to(trainer, copy);
    return true;
}

bool trainer_unmap(Trainer *trainer, int purposes, bool ok, Error *error)
{
    if (!trainer->context.device->own_memory) return ok;
    float *copy = trainer->values;
    point_to(trainer, trainer->device_values);
    if (ok && purposes & HOST_WRITE) ok = carry(trainer, purposes, trainer->values, copy, error);
    pages_release(copy, trainer_size(trainer));
    return ok;
}
