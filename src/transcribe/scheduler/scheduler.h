/* The one loop of recognition. Each slot holds a window of any job, with its own options and beams,
 * and is refilled when it finishes. Jobs take turns, and live ones come first. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_SCHEDULER_H
#define ASR_TRANSCRIBE_SCHEDULER_SCHEDULER_H

#include "decode/steering/arpa.h"
#include "diarize/tools.h"
#include "transcribe/scheduler/model_runner.h"

typedef struct asr_recognizer {
    ModelSet *models; /* optional: that its first model is from, and others may be */
    ModelRunner *runners[USE_COUNT];
    int runner_count, slots;
    Context context;
    Transformer vad;
    Placement vad_placement;
    const Transformer *placed_vad;
    ArpaList *language_models;
    ChineseConverter chinese;
    SpeakerTools speaker_tools;
    Job *jobs;
    int rounds_in_a_row; /* of live jobs, since a recording began a window */
    bool warned;         /* that no model can identify languages */
    atomic_bool interrupted;
} Scheduler;

/* `slots` may be 0, to suit the model. */
Scheduler *scheduler_create_on(const Model *model, DeviceChoice choice, int slots, Error *error);

static inline Scheduler *scheduler_create(const Model *model, int threads, int slots, Error *error)
{
    return scheduler_create_on(model, (DeviceChoice){.threads = threads}, slots, error);
}

void scheduler_free(Scheduler *scheduler);

/* Of a model or its placed copy; NULL if there is none yet. */
ModelRunner *scheduler_runner_of(const Scheduler *scheduler, const Model *model);

/* The same, and makes one if need be. */
ModelRunner *scheduler_runner_for(Scheduler *scheduler, const Model *model, Error *error);

void scheduler_add(Scheduler *scheduler, Job *job);

static inline JobTools scheduler_tools(Scheduler *scheduler, ModelRunner *runner)
{
    return (JobTools){&runner->prober, scheduler->placed_vad};
}

/* Also empties the job's slots. */
void scheduler_remove(Scheduler *scheduler, Job *job);

bool scheduler_step(Scheduler *scheduler, Error *error);
bool scheduler_wants_job(const Scheduler *scheduler);

#endif
