#include "train/loop/visit.h"

#include "base/pages.h"

static void point_to(Learner *learner, float *values)
{
    const ParameterList *list = &learner->network.parameters;
    for (const Parameter *one = list->items; one < list->items + list->count; one++)
        one->weight->values.data = values + (one->weight->values.data - learner->values);
    learner->gradients = values + (learner->gradients - learner->values);
    learner->first_moments = values + (learner->first_moments - learner->values);
    learner->second_moments = values + (learner->second_moments - learner->values);
    learner->values = values;
}

static bool carry(Learner *learner, int purposes, float *to, const float *from, Error *error)
{
    Device *device = learner->context.device;
    size_t frozen = LEARNER_ARRAYS * learner->count;
    size_t changing = purposes & VISIT_OPTIMISER ? frozen : learner->count;
    device->table->copy(device, to, from, changing * sizeof *to);
    device->table->copy(device, to + frozen, from + frozen, learner->frozen_count * sizeof *to);
    return device_wait(device, error);
}

bool learner_visit(Learner *learner, int purposes, Error *error)
{
    if (!learner->context.device->own_memory) return true;
    float *copy = pages_reserve(learner_size(learner), PAGES_DENSE);
    if (!copy) return FAIL_MEMORY(error);
    if (!carry(learner, purposes, copy, learner->values, error)) {
        pages_release(copy, learner_size(learner));
        return false;
    }
    learner->device_values = learner->values;
    point_to(learner, copy);
    return true;
}

bool learner_leave(Learner *learner, int purposes, bool ok, Error *error)
{
    if (!learner->context.device->own_memory) return ok;
    float *copy = learner->values;
    point_to(learner, learner->device_values);
    if (ok && purposes & VISIT_WRITE) ok = carry(learner, purposes, learner->values, copy, error);
    pages_release(copy, learner_size(learner));
    return ok;
}
