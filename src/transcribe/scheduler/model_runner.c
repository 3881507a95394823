#include "transcribe/scheduler/model_runner.h"

#include <stdlib.h>

#include "base/pages.h"

/* More slots read the weights less often, and beyond eight the step is bound by arithmetic. They
 * get this much memory, or as much as the weights, for a usual number of cached tokens. */
enum { MOST_SLOTS = 8, SLOT_BUDGET = 110 << 20, USUAL_CACHE_ENTRIES = 600 };

static int choose_slot_count(const Model *model, const Device *device)
{
    const TransformerConfig *config = &model->network->config;
    size_t each =
        decoder_state_size(device, config, model_attends_in_int8(model), USUAL_CACHE_ENTRIES);
    int positions = model->window_frames / transformer_stride(config);
    if (config->ctc) each += sizeof(float) * positions * config->vocabulary;
    return (int)MAX(2, MIN(MOST_SLOTS, MAX(SLOT_BUDGET, model->weights.size) / MAX(each, 1)));
}

/* A GPU commits a slot's memory at once. Its slots leave as much again for the work of a step.
 * Under a limit on addresses they leave more, for the audio and for a learner. */
enum { MOST_GPU_SLOTS = 16 };

static bool has_room_for_another(const ModelRunner *runner, Device *device, int count)
{
    size_t room =
        device->own_memory ? device->own_memory->available(device) : pages_available() / 4;
    return !count || room / (count + 2) >= runner->lanes[0].slot.state.size;
}

static bool create_slots(ModelRunner *runner, Device *device, bool may_shrink, Error *error)
{
    for (int i = 0; i < runner->lane_count; i++) {
        if (may_shrink && !has_room_for_another(runner, device, i)) {
            runner->lane_count = i;
        } else if (!slot_init(&runner->lanes[i].slot, runner->model, device, error)) {
            device_check(device, error);
            return false;
        }
    }
    return true;
}

static bool place(ModelRunner *runner, const Model *model, Device *device, Error *error)
{
    const Transformer *network = placement_make(&runner->placement, device, model->network, error);
    runner->placed = *model;
    runner->placed.network = network;
    runner->original = model;
    runner->model = network == model->network ? model : &runner->placed;
    return network;
}

ModelRunner *model_runner_create(const Model *model, Context *context, int slots, Error *error)
{
    Device *device = context->device;
    bool may_shrink = !slots;
    if (!slots) slots = device->own_memory ? MOST_GPU_SLOTS : choose_slot_count(model, device);
    ModelRunner *runner = allocate(1, sizeof *runner + slots * sizeof(Lane), error);
    if (!runner) return NULL;
    runner->lane_count = slots;
    context->quantized |= model_attends_in_int8(model);
    bool ok = place(runner, model, device, error) &&
              create_slots(runner, device, may_shrink, error) &&
              batch_init(&runner->batch, slots, SLOT_MAX_ROWS, SLOT_MAX_QUERIES, error);
    runner->prober = (Prober){runner->model, &runner->batch, .context = context};
    if (ok) return runner;
    model_runner_free(runner);
    return NULL;
}

void model_runner_free(ModelRunner *runner)
{
    if (!runner) return;
    for (int i = 0; i < runner->lane_count; i++) slot_free(&runner->lanes[i].slot);
    prober_free(&runner->prober);
    batch_free(&runner->batch);
    placement_free(&runner->placement);
    phrase_lists_free(runner->phrase_lists);
    free(runner);
}

Lane *model_runner_free_lane(ModelRunner *runner)
{
    for (int i = 0; i < runner->lane_count; i++) {
        if (!runner->lanes[i].job) return &runner->lanes[i];
    }
    return NULL;
}
