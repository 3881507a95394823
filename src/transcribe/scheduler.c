#include "transcribe/scheduler.h"

#include <stdlib.h>

#include "base/pages.h"
#include "transcribe/finish.h"
#include "transcribe/script.h"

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
    return (int)MAX(2, MIN(MOST_SLOTS, MAX(SLOT_BUDGET, model->weights.size) / each));
}

/* A GPU commits a slot's memory at once. Its slots leave as much again for the work of a step.
 * Under a limit on addresses they leave more, for the audio and for a learner. */
enum { MOST_GPU_SLOTS = 16 };

static bool has_room_for_another(const Scheduler *scheduler, int count)
{
    Device *device = scheduler->context.device;
    size_t room =
        device->own_memory ? device->own_memory->available(device) : pages_available() / 4;
    return !count || room / (count + 2) >= scheduler->seats[0].slot.state.size;
}

static bool create_slots(Scheduler *scheduler, bool may_shrink, Error *error)
{
    Device *device = scheduler->context.device;
    for (int i = 0; i < scheduler->seat_count; i++) {
        if (may_shrink && !has_room_for_another(scheduler, i)) {
            scheduler->seat_count = i;
        } else if (!slot_init(&scheduler->seats[i].slot, scheduler->model, device, error)) {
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
    scheduler->placed_detector =
        placement_make(&scheduler->detector_placement, device, &scheduler->detector, error);
    return scheduler->placed_detector;
}

Scheduler *scheduler_create_on(const Model *model, DeviceChoice choice, int slots, Error *error)
{
    Device *device = device_open(choice, error);
    if (!device) return NULL;
    bool may_shrink = !slots;
    if (!slots) slots = device->own_memory ? MOST_GPU_SLOTS : choose_slot_count(model, device);
    Scheduler *scheduler = allocate(1, sizeof *scheduler + slots * sizeof(Seat), error);
    if (!scheduler) {
        device_free(device);
        return NULL;
    }
    scheduler->context = (Context){.device = device,
                                   .quantized = model_attends_in_int8(model),
                                   .interrupted = &scheduler->interrupted};
    scheduler->seat_count = slots;
    bool ok = detector_open(&scheduler->detector, error) &&
              place_networks(scheduler, model, error) &&
              create_slots(scheduler, may_shrink, error) &&
              batch_init(&scheduler->batch, slots, SLOT_MAX_ROWS, SLOT_MAX_QUERIES, error);
    if (ok) return scheduler;
    scheduler_free(scheduler);
    return NULL;
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler) return;
    for (int i = 0; i < scheduler->seat_count; i++) slot_free(&scheduler->seats[i].slot);
    batch_free(&scheduler->batch);
    placement_free(&scheduler->placement);
    placement_free(&scheduler->detector_placement);
    transformer_free(&scheduler->detector);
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

static void unseat(Scheduler *scheduler, const Job *job)
{
    for (int i = 0; i < scheduler->seat_count; i++) {
        if (scheduler->seats[i].job == job) scheduler->seats[i].job = NULL;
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
    unseat(scheduler, job);
    unlink_job(scheduler, job);
}

/* The first free seat's index, or the count. */
static int find_free_seat(const Scheduler *scheduler)
{
    int index = 0;
    while (index < scheduler->seat_count && scheduler->seats[index].job) index++;
    return index;
}

bool scheduler_wants_job(const Scheduler *scheduler)
{
    for (const Job *job = scheduler->jobs; job; job = job->next) {
        if (job_has_more_windows(job)) return false;
    }
    return find_free_seat(scheduler) < scheduler->seat_count;
}

static bool finish_window(Scheduler *scheduler, Seat *seat, Error *error)
{
    Slot *slot = &seat->slot;
    Coverage coverage;
    SegmentQueue segments = {0};
    bool ok =
        finish_reading(slot, &scheduler->batch, &scheduler->context, &coverage, &segments, error) &&
        (!scheduler->model->family->is_whisper ||
         model_borrows(scheduler->model, slot->window.language) ||
         segments_unify_script(&scheduler->chinese, &slot->window, &segments, error));
    if (ok && context_ok(&scheduler->context))
        job_finish_window(seat->job, seat->span, &slot->reading, coverage, &segments);
    segments_free(&segments);
    return ok;
}

static void fail_job(Scheduler *scheduler, Job *job, const Error *error)
{
    unseat(scheduler, job);
    job_fail(job, error);
}

static void free_seat_if_done(Scheduler *scheduler, Seat *seat)
{
    if (!seat->job || seat->slot.stage != SLOT_DONE || !context_ok(&scheduler->context)) return;
    Error error;
    if (!finish_window(scheduler, seat, &error)) fail_job(scheduler, seat->job, &error);
    seat->job = NULL;
}

static bool fill_seat(Scheduler *scheduler, bool may_wait)
{
    int index = find_free_seat(scheduler);
    if (index == scheduler->seat_count) return false;
    Seat *seat = &scheduler->seats[index];
    for (Job *job = scheduler->jobs; job; job = job->next) {
        Window window;
        Error error;
        seat->span = job_next_window(job, scheduler_listener(scheduler), may_wait, &window);
        if (!seat->span) continue;
        seat->job = job;
        /* To the back of the line, so that a long recording holds up no other. */
        unlink_job(scheduler, job);
        scheduler_add(scheduler, job);
        if (!slot_start(&seat->slot, &scheduler->context, &window, &error))
            fail_job(scheduler, job, &error);
        free_seat_if_done(scheduler, seat);
        return true;
    }
    return false;
}

/* False if no slot has a window. */
static bool decode_one_token(Scheduler *scheduler)
{
    Seat *seats = scheduler->seats, *end = seats + scheduler->seat_count;
    batch_clear(&scheduler->batch);
    for (Seat *seat = seats; seat < end; seat++) {
        if (seat->job) slot_ask(&seat->slot, &scheduler->batch);
    }
    if (!scheduler->batch.window_count) return false;
    batch_run(&scheduler->batch, &scheduler->context, scheduler->model->network, NULL);

    Error error;
    for (Seat *seat = seats; seat < end && context_ok(&scheduler->context); seat++) {
        if (!seat->job) continue;
        if (!slot_listen(&seat->slot, &scheduler->context, &error)) {
            fail_job(scheduler, seat->job, &error);
        } else if (!job_learn_language(seat->job, seat->span, seat->slot.window.language,
                                       slot_hears_speech(&seat->slot))) {
            seat->job = NULL;
        }
    }
    /* Only now, since timing the words overwrites the batch's answers. */
    for (Seat *seat = seats; seat < end; seat++) free_seat_if_done(scheduler, seat);
    return true;
}

bool scheduler_step(Scheduler *scheduler, Error *error)
{
    Context *context = &scheduler->context;
    /* It waits for a slow pipe only when there is nothing else to do. */
    if (context_ok(context) && !fill_seat(scheduler, false) && !decode_one_token(scheduler))
        fill_seat(scheduler, true);
    if (context_ok(context)) return true;
    *error = context->error;
    return false;
}
