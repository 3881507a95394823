#include "transcribe/scheduler/scheduler.h"

#include <stdlib.h>

#include "transcribe/scheduler/routing.h"

/* Windows that are encoded together wait for so many frames, if more can be had. A Conformer then
 * spends 3% of its work on the distances, which the batch shares. */
enum { ENOUGH_FRAMES = 60 * MEL_FRAMES_PER_SECOND };

/* A step cannot be broken off, so beside live text it must be short. */
enum { ENOUGH_FRAMES_BESIDE_LIVE = 15 * MEL_FRAMES_PER_SECOND };

/* A recording gets a window after so many live rounds, even if live text never pauses. */
enum { MOST_ROUNDS_IN_A_ROW = 32 };

Scheduler *scheduler_create_on(const Model *model, DeviceChoice choice, int slots, Error *error)
{
    Device *device = device_open(choice, error);
    Scheduler *scheduler = device ? allocate(1, sizeof *scheduler, error) : NULL;
    if (!scheduler) {
        device_free(device);
        return NULL;
    }
    scheduler->context = (Context){.device = device, .interrupted = &scheduler->interrupted};
    scheduler->slots = slots;
    if (vad_open(&scheduler->vad, error) &&
        (scheduler->placed_vad =
             placement_make(&scheduler->vad_placement, device, &scheduler->vad, error)) &&
        scheduler_runner_for(scheduler, model, error))
        return scheduler;
    scheduler_free(scheduler);
    return NULL;
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler) return;
    for (int i = 0; i < scheduler->runner_count; i++) model_runner_free(scheduler->runners[i]);
    placement_free(&scheduler->vad_placement);
    transformer_free(&scheduler->vad);
    arpa_list_free(scheduler->language_models);
    chinese_converter_free(&scheduler->chinese);
    speaker_tools_free(&scheduler->speaker_tools);
    context_free(&scheduler->context);
    device_free(scheduler->context.device);
    free(scheduler);
}

ModelRunner *scheduler_runner_of(const Scheduler *scheduler, const Model *model)
{
    for (int i = 0; i < scheduler->runner_count; i++) {
        ModelRunner *runner = scheduler->runners[i];
        if (runner->model == model || runner->original == model) return runner;
    }
    return NULL;
}

ModelRunner *scheduler_runner_for(Scheduler *scheduler, const Model *model, Error *error)
{
    ModelRunner *runner = scheduler_runner_of(scheduler, model);
    if (runner) return runner;
    runner = model_runner_create(model, &scheduler->context, scheduler->slots, error);
    if (runner) scheduler->runners[scheduler->runner_count++] = runner;
    return runner;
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
    for (int r = 0; r < scheduler->runner_count; r++) {
        ModelRunner *runner = scheduler->runners[r];
        for (int i = 0; i < runner->lane_count; i++) {
            if (runner->lanes[i].job == job) runner->lanes[i].job = NULL;
        }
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

bool scheduler_wants_job(const Scheduler *scheduler)
{
    for (const Job *job = scheduler->jobs; job; job = job->next) {
        if (job_has_more_windows(job)) return false;
    }
    for (int i = 0; i < scheduler->runner_count; i++) {
        if (!model_runner_free_lane(scheduler->runners[i])) return false;
    }
    return true;
}

static void fail_job(Scheduler *scheduler, Job *job, const Error *error)
{
    leave_lanes(scheduler, job);
    job_fail(job, error);
}

static Workspace workspace_of(Scheduler *scheduler, ModelRunner *runner)
{
    return (Workspace){&runner->prober, &scheduler->chinese, scheduler->models};
}

static void review_if_done(Scheduler *scheduler, ModelRunner *runner, Lane *lane)
{
    if (!lane->job || lane->waiting || lane->slot.searching || !context_ok(&scheduler->context))
        return;
    Error error;
    if (!stages_run(lane, workspace_of(scheduler, runner), &error))
        fail_job(scheduler, lane->job, &error);
    if (!lane->slot.searching) lane->job = NULL;
}

static bool is_live(const Job *job)
{
    return job->own.settings.live_frames;
}

typedef struct {
    int jobs;
    bool is_behind; /* one of them has audio that it has not finished with */
} LiveLoad;

static LiveLoad live_load(const Scheduler *scheduler)
{
    LiveLoad load = {0};
    for (const Job *job = scheduler->jobs; job; job = job->next) {
        if (!is_live(job) || !job_running(job)) continue;
        bool is_behind = job->spans || job_has_more_windows(job);
        load.jobs += is_behind || !job->live.resting;
        load.is_behind |= is_behind;
    }
    return load;
}

/* Recordings leave a lane for each live job, but may always have one. */
static Lane *lane_for(const Job *job, ModelRunner *runner, int live_jobs)
{
    int held = 0;
    for (int i = 0; i < runner->lane_count; i++)
        held += runner->lanes[i].job && !is_live(runner->lanes[i].job);
    bool has_its_share = !is_live(job) && held >= MAX(runner->lane_count - live_jobs, 1);
    return has_its_share ? NULL : model_runner_free_lane(runner);
}

/* With a window of the first job that has one, among the live jobs or among the others. */
static bool fill_lane(Scheduler *scheduler, bool live, int live_jobs, bool may_wait)
{
    for (Job *job = scheduler->jobs; job; job = job->next) {
        if (is_live(job) != live) continue;
        Error error;
        AudioSpan *span = job->error.status == ASR_OK ? job_waiting_span(job) : NULL;
        if (span && span->handover && !routing_hand_over(scheduler, job, span, &error)) {
            fail_job(scheduler, job, &error);
            continue;
        }
        ModelRunner *runner = scheduler_runner_of(scheduler, job_model_of(job, span)->model);
        Lane *lane = lane_for(job, runner, live_jobs);
        Window window;
        span = lane ? job_next_window(job, scheduler_tools(scheduler, runner), may_wait, &window)
                    : NULL;
        if (!span) continue;
        lane->job = job;
        lane->span = span;
        /* To the back of the line, so that a long recording holds up no other. */
        unlink_job(scheduler, job);
        scheduler_add(scheduler, job);
        scheduler->rounds_in_a_row =
            live ? MIN(scheduler->rounds_in_a_row + 1, MOST_ROUNDS_IN_A_ROW) : 0;
        if (!stages_start(lane, &window, workspace_of(scheduler, runner), &error))
            fail_job(scheduler, job, &error);
        review_if_done(scheduler, runner, lane);
        return true;
    }
    return false;
}

/* False unless its windows wait, with at least so many frames in all. */
static bool encode_waiting(Scheduler *scheduler, ModelRunner *runner, int least_frames)
{
    Lane *lanes[MAX_BATCH];
    Slot *slots[MAX_BATCH];
    int count = 0, frames = 0;
    for (Lane *lane = runner->lanes; lane < runner->lanes + runner->lane_count; lane++) {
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
        review_if_done(scheduler, runner, lanes[i]);
    }
    return true;
}

/* False if none of its slots is searching. */
static bool decode_one_token(Scheduler *scheduler, ModelRunner *runner)
{
    Lane *lanes = runner->lanes, *end = lanes + runner->lane_count;
    batch_clear(&runner->batch);
    for (Lane *lane = lanes; lane < end; lane++) {
        if (lane->job) slot_ask(&lane->slot, &runner->batch);
    }
    if (!runner->batch.window_count) return false;
    batch_run(&runner->batch, &scheduler->context, runner->model->network, NULL);

    Error error;
    for (Lane *lane = lanes; lane < end && context_ok(&scheduler->context); lane++) {
        if (lane->job && !slot_step(&lane->slot, &scheduler->context, &error))
            fail_job(scheduler, lane->job, &error);
    }
    /* Only now, since timing the words overwrites the batch's answers. */
    for (Lane *lane = lanes; lane < end; lane++) review_if_done(scheduler, runner, lane);
    return true;
}

/* Live text comes first, and recordings begin windows in the time that it leaves. Those that they
 * have begun go on in its batches. */
static bool start_window(Scheduler *scheduler, LiveLoad live)
{
    bool is_overdue = scheduler->rounds_in_a_row == MOST_ROUNDS_IN_A_ROW;
    if (live.is_behind && !is_overdue) return fill_lane(scheduler, true, live.jobs, false);
    return fill_lane(scheduler, false, live.jobs, false) ||
           fill_lane(scheduler, true, live.jobs, false);
}

/* It waits for a slow pipe only when there is nothing else to do. */
static void work(Scheduler *scheduler)
{
    LiveLoad live = live_load(scheduler);
    int enough = live.jobs ? ENOUGH_FRAMES_BESIDE_LIVE : ENOUGH_FRAMES;
    for (int i = 0; i < scheduler->runner_count; i++) {
        if (encode_waiting(scheduler, scheduler->runners[i], enough)) return;
    }
    if (start_window(scheduler, live)) return;
    bool worked = false;
    for (int i = 0; i < scheduler->runner_count && context_ok(&scheduler->context); i++) {
        ModelRunner *runner = scheduler->runners[i];
        worked |= encode_waiting(scheduler, runner, 0) || decode_one_token(scheduler, runner);
    }
    if (!worked && !live.is_behind) fill_lane(scheduler, false, live.jobs, true);
}

bool scheduler_step(Scheduler *scheduler, Error *error)
{
    Context *context = &scheduler->context;
    if (context_ok(context)) work(scheduler);
    if (context_ok(context)) return true;
    *error = context->error;
    return false;
}
