#include "transcribe/scheduler/scheduler.h"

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

static bool has_room_for_another(const Scheduler *scheduler, int count)
{
    Device *device = scheduler->context.device;
    size_t room =
        device->own_memory ? device->own_memory->available(device) : pages_available() / 4;
    return !count || room / (count + 2) >= scheduler->lanes[0].slot.state.size;
}

static bool create_slots(Scheduler *scheduler, bool may_shrink, Error *error)
{
    Device *device = scheduler->context.device;
    for (int i = 0; i < scheduler->lane_count; i++) {
        if (may_shrink && !has_room_for_another(scheduler, i)) {
            scheduler->lane_count = i;
        } else if (!slot_init(&scheduler->lanes[i].slot, scheduler->model, device, error)) {
            device_check(device, error);
            return false;
        }
    }
    return true;
}

static bool place_networks(Scheduler *scheduler, const Model *model, Error *error)
{
    Device *device = scheduler->context.device;
    const Transformer *network =
        placement_make(&scheduler->placement, device, model->network, error);
    if (!network) return false;
    scheduler->placed = *model;
    scheduler->placed.network = network;
    scheduler->model = network == model->network ? model : &scheduler->placed;
    scheduler->placed_vad =
        placement_make(&scheduler->vad_placement, device, &scheduler->vad, error);
    return scheduler->placed_vad;
}

Scheduler *scheduler_create_on(const Model *model, DeviceChoice choice, int slots, Error *error)
{
    Device *device = device_open(choice, error);
    if (!device) return NULL;
    bool may_shrink = !slots;
    if (!slots) slots = device->own_memory ? MOST_GPU_SLOTS : choose_slot_count(model, device);
    Scheduler *scheduler = allocate(1, sizeof *scheduler + slots * sizeof(Lane), error);
    if (!scheduler) {
        device_free(device);
        return NULL;
    }
    scheduler->context = (Context){.device = device,
                                   .quantized = model_attends_in_int8(model),
                                   .interrupted = &scheduler->interrupted};
    scheduler->lane_count = slots;
    bool ok = vad_open(&scheduler->vad, error) && place_networks(scheduler, model, error) &&
              create_slots(scheduler, may_shrink, error) &&
              batch_init(&scheduler->batch, slots, SLOT_MAX_ROWS, SLOT_MAX_QUERIES, error);
    scheduler->prober =
        (Prober){scheduler->model, &scheduler->batch, .context = &scheduler->context};
    if (ok) return scheduler;
    scheduler_free(scheduler);
    return NULL;
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler) return;
    for (int i = 0; i < scheduler->lane_count; i++) slot_free(&scheduler->lanes[i].slot);
    prober_free(&scheduler->prober);
    batch_free(&scheduler->batch);
    placement_free(&scheduler->placement);
    placement_free(&scheduler->vad_placement);
    transformer_free(&scheduler->vad);
    phrase_lists_free(scheduler->phrase_lists);
    arpa_list_free(scheduler->language_models);
    chinese_converter_free(&scheduler->chinese);
    context_free(&scheduler->context);
    device_free(scheduler->context.device);
    free(scheduler);
}

Job *scheduler_create_job(Scheduler *scheduler, const Settings *settings, JobInput input,
                          Error *error)
{
    const PhraseTree *phrases = NULL;
    const NgramModel *lm = NULL;
    if (settings &&
        ((settings->phrases &&
          !(phrases = phrase_lists_get(&scheduler->phrase_lists, scheduler->model,
                                       settings->phrases, error))) ||
         (settings->lm && !(lm = arpa_list_get(&scheduler->language_models, settings->lm,
                                               scheduler->context.interrupted, error))))) {
        /* No other recording would fare better. */
        if (error->status != ASR_ERROR_CANCELLED) error->status = ASR_ERROR_USAGE;
        return NULL;
    }
    input.interrupted = &scheduler->interrupted;
    Job *job = job_create(scheduler->model, settings, input, error);
    if (!job) return NULL;
    job->phrases = phrases;
    job->lm = lm;
    return job;
}

void scheduler_add(Scheduler *scheduler, Job *job)
{
    Job **link = &scheduler->jobs;
    while (*link) link = &(*link)->next;
    *link = job;
    job->scheduler = scheduler;
}

static void leave_lanes(Scheduler *scheduler, const Job *job)
{
    for (int i = 0; i < scheduler->lane_count; i++) {
        if (scheduler->lanes[i].job == job) scheduler->lanes[i].job = NULL;
    }
}

static void unlink_job(Scheduler *scheduler, Job *job)
{
    Job **link = &scheduler->jobs;
    while (*link != job) link = &(*link)->next;
    *link = job->next;
    job->next = NULL;
}

void scheduler_remove(Scheduler *scheduler, Job *job)
{
    leave_lanes(scheduler, job);
    unlink_job(scheduler, job);
}

/* The first free lane's index, or the count. */
static int find_free_lane(const Scheduler *scheduler)
{
    int index = 0;
    while (index < scheduler->lane_count && scheduler->lanes[index].job) index++;
    return index;
}

bool scheduler_wants_job(const Scheduler *scheduler)
{
    for (const Job *job = scheduler->jobs; job; job = job->next) {
        if (job_has_more_windows(job)) return false;
    }
    return find_free_lane(scheduler) < scheduler->lane_count;
}

static void fail_job(Scheduler *scheduler, Job *job, const Error *error)
{
    leave_lanes(scheduler, job);
    job_fail(job, error);
}

static void review_if_done(Scheduler *scheduler, Lane *lane)
{
    if (!lane->job || lane->waiting || lane->slot.searching || !context_ok(&scheduler->context))
        return;
    Error error;
    Workspace workspace = {&scheduler->prober, &scheduler->chinese};
    if (!stages_run(lane, workspace, &error)) fail_job(scheduler, lane->job, &error);
    if (!lane->slot.searching) lane->job = NULL;
}

static bool fill_lane(Scheduler *scheduler, bool may_wait)
{
    int index = find_free_lane(scheduler);
    if (index == scheduler->lane_count) return false;
    Lane *lane = &scheduler->lanes[index];
    for (Job *job = scheduler->jobs; job; job = job->next) {
        Window window;
        Error error;
        lane->span = job_next_window(job, scheduler_tools(scheduler), may_wait, &window);
        if (!lane->span) continue;
        lane->job = job;
        /* To the back of the line, so that a long recording holds up no other. */
        unlink_job(scheduler, job);
        scheduler_add(scheduler, job);
        if (!stages_start(lane, &window, &scheduler->prober, &error))
            fail_job(scheduler, job, &error);
        review_if_done(scheduler, lane);
        return true;
    }
    return false;
}

/* False unless windows wait, with at least so many frames in all. */
static bool encode_waiting(Scheduler *scheduler, int least_frames)
{
    Lane *lanes[MAX_BATCH];
    Slot *slots[MAX_BATCH];
    int count = 0, frames = 0;
    for (Lane *lane = scheduler->lanes; lane < scheduler->lanes + scheduler->lane_count; lane++) {
        if (!lane->job || !lane->waiting) continue;
        frames += lane->slot.window.mel.count;
        slots[count] = &lane->slot;
        lanes[count++] = lane;
    }
    if (!count || frames < least_frames) return false;
    Error error;
    bool ok = slots_start(slots, count, &scheduler->context, &error);
    for (int i = 0; i < count; i++) {
        lanes[i]->waiting = false;
        if (!ok && lanes[i]->job) fail_job(scheduler, lanes[i]->job, &error);
        review_if_done(scheduler, lanes[i]);
    }
    return true;
}

/* False if no slot has a window. */
static bool decode_one_token(Scheduler *scheduler)
{
    Lane *lanes = scheduler->lanes, *end = lanes + scheduler->lane_count;
    batch_clear(&scheduler->batch);
    for (Lane *lane = lanes; lane < end; lane++) {
        if (lane->job) slot_ask(&lane->slot, &scheduler->batch);
    }
    if (!scheduler->batch.window_count) return false;
    batch_run(&scheduler->batch, &scheduler->context, scheduler->model->network, NULL);

    Error error;
    for (Lane *lane = lanes; lane < end && context_ok(&scheduler->context); lane++) {
        if (lane->job && !slot_step(&lane->slot, &scheduler->context, &error))
            fail_job(scheduler, lane->job, &error);
    }
    /* Only now, since timing the words overwrites the batch's answers. */
    for (Lane *lane = lanes; lane < end; lane++) review_if_done(scheduler, lane);
    return true;
}

bool scheduler_step(Scheduler *scheduler, Error *error)
{
    Context *context = &scheduler->context;
    /* It waits for a slow pipe only when there is nothing else to do. */
    if (context_ok(context) && !encode_waiting(scheduler, 6000) && !fill_lane(scheduler, false) &&
        !encode_waiting(scheduler, 0) && !decode_one_token(scheduler))
        fill_lane(scheduler, true);
    if (context_ok(context)) return true;
    *error = context->error;
    return false;
}
