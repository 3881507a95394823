/* The one loop of recognition. Each slot holds a window of any job, with its own options and beams,
 * and is refilled when it finishes. Jobs take turns. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_SCHEDULER_H
#define ASR_TRANSCRIBE_SCHEDULER_SCHEDULER_H

#include "decode/steering/arpa.h"
#include "decode/steering/phrase_list.h"
#include "transcribe/scheduler/placement.h"
#include "transcribe/scheduler/stages.h"

typedef struct asr_recognizer {
    const Model *model; /* the caller's, or `placed` */
    Model placed;       /* the same, with a copy of its network in the device's memory */
    Placement placement, vad_placement;
    Context context;
    Batch batch;
    Prober prober;
    Transformer vad;
    const Transformer *placed_vad;
    PhraseList *phrase_lists;
    ArpaList *language_models;
    ChineseConverter chinese;
    Job *jobs;
    atomic_bool interrupted;
    int lane_count;
    Lane lanes[];
} Scheduler;

/* `slots` may be 0, to suit the model. */
Scheduler *scheduler_create_on(const Model *model, DeviceChoice choice, int slots, Error *error);

static inline Scheduler *scheduler_create(const Model *model, int threads, int slots, Error *error)
{
    return scheduler_create_on(model, (DeviceChoice){.threads = threads}, slots, error);
}

void scheduler_free(Scheduler *scheduler);

/* Makes a job for this scheduler, which does not run it until it is added. */
Job *scheduler_create_job(Scheduler *scheduler, const Settings *settings, JobInput input,
                          Error *error);

void scheduler_add(Scheduler *scheduler, Job *job);

static inline JobTools scheduler_tools(Scheduler *scheduler)
{
    return (JobTools){&scheduler->prober, scheduler->placed_vad};
}

/* Also empties the job's slots. */
void scheduler_remove(Scheduler *scheduler, Job *job);

bool scheduler_step(Scheduler *scheduler, Error *error);
bool scheduler_wants_job(const Scheduler *scheduler);

#endif
