#include "api/status.h"
#include "transcribe/scheduler/scheduler.h"

bool asr_job_labels_speakers(const asr_job *job)
{
    return job->diarizer;
}

asr_status asr_speakers_pull(const asr_options *options, asr_error *error)
{
    Error cause;
    bool ok = !options || !settings_label_speakers(options) ||
              speaker_networks_pull(options->speaker_model, options->reporter.progress, &cause);
    return api_status(ok, &cause, error);
}

static bool check_labelling(const asr_job *job, Error *error)
{
    return (job->diarizer && !job->diarizer->finished) ||
           FAIL(error, ASR_ERROR_USAGE, "this job labels no speakers, or has done so already");
}

asr_status asr_job_add_voice(asr_job *job, const char *name, const char *path, asr_error *error)
{
    Error cause;
    Diarizer *diarizer = job->diarizer;
    bool ok = check_labelling(job, &cause) &&
              voices_add(&diarizer->own_voices, diarizer->analysis.networks, name, path, &cause);
    return api_status(ok, &cause, error);
}

const asr_segment *asr_job_poll_draft(asr_job *job)
{
    return job->diarizer ? diarizer_show_draft(job->diarizer) : NULL;
}

asr_status asr_job_restore_draft(asr_job *job, const asr_segment *draft, asr_error *error)
{
    Error cause;
    bool ok = check_labelling(job, &cause) && diarizer_restore_draft(job->diarizer, draft, &cause);
    return api_status(ok, &cause, error);
}

const asr_turn *asr_job_turns(const asr_job *job, size_t *count)
{
    *count = job->diarizer ? job->diarizer->turns.size / sizeof(asr_turn) : 0;
    return *count ? (const asr_turn *)job->diarizer->turns.data : NULL;
}
