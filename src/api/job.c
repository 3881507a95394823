#include <math.h>

#include "api/status.h"
#include "decode/language_id.h"
#include "transcribe/scheduler/routing.h"

static asr_status submit(asr_recognizer *recognizer, const asr_options *options, JobInput input,
                         asr_job **job, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    *job = scheduler_create_job(recognizer, options, input, &cause);
    if (*job) scheduler_add(recognizer, *job);
    return api_status(*job, &cause, error);
}

asr_status asr_job_submit_file(asr_recognizer *recognizer, const asr_options *options,
                               const char *path, asr_job **job, asr_error *error)
{
    return submit(recognizer, options, (JobInput){.path = path}, job, error);
}

asr_status asr_choose_track(const asr_options *options, const char *path, int *track, char **notice,
                            asr_error *error)
{
    Error cause;
    TrackRequest request = {0};
    if (options) request = (TrackRequest){.track = options->track, .languages = options->language};
    AudioReader *reader = track_open(path, request, &cause);
    *track = reader ? audio_track(reader) : 0;
    *notice = *track ? text_format(&cause, "%s", audio_notice(reader)) : NULL;
    bool ok = reader && (!*track || *notice);
    audio_close(reader);
    return api_status(ok, &cause, error);
}

asr_status asr_job_submit_text(asr_recognizer *recognizer, const asr_options *options,
                               const char *text, asr_job **job, asr_error *error)
{
    return submit(recognizer, options, (JobInput){.text = text}, job, error);
}

asr_status asr_job_submit(asr_recognizer *recognizer, const asr_options *options, asr_job **job,
                          asr_error *error)
{
    return asr_job_submit_file(recognizer, options, NULL, job, error);
}

asr_status asr_job_submit_live(asr_recognizer *recognizer, const asr_options *options,
                               double interval, asr_job **job, asr_error *error)
{
    Error cause;
    Settings live = {0};
    *job = NULL;
    bool ok = (interval >= 0.1 && interval <= 10) ||
              FAIL(&cause, ASR_ERROR_USAGE, "the interval must be from 0.1 to 10 seconds");
    ok = ok && (options ? options_copy(&settings_table, &live, options, &cause)
                        : options_init(&settings_table, &live, &cause));
    if (ok) live.live_frames = (int)lround(interval * MEL_FRAMES_PER_SECOND);
    ok = ok && asr_job_submit(recognizer, &live, job, &cause) == ASR_OK;
    options_free(&settings_table, &live);
    return api_status(ok, &cause, error);
}

static bool takes_audio(const asr_job *job, Error *error)
{
    return (!job->frames.reader && !job->frames.audio_ended) ||
           FAIL(error, ASR_ERROR_USAGE, "this job reads a file, or its audio has been ended");
}

asr_status asr_job_push(asr_job *job, const float *samples, size_t count, asr_error *error)
{
    Error cause;
    return api_status(takes_audio(job, &cause) && frames_push(&job->frames, samples, count, &cause),
                      &cause, error);
}

bool asr_job_wants_audio(const asr_job *job)
{
    return job_wants_audio(job);
}

asr_status asr_job_end_audio(asr_job *job, asr_error *error)
{
    Error cause;
    bool ok = takes_audio(job, &cause);
    if (ok) frames_end_audio(&job->frames);
    return api_status(ok, &cause, error);
}

asr_status asr_job_flush(asr_job *job, asr_error *error)
{
    Error cause;
    bool ok = takes_audio(job, &cause) &&
              (job->own.settings.live_frames ||
               FAIL(&cause, ASR_ERROR_USAGE, "only a live job can be flushed"));
    job->live.flushing |= ok;
    return api_status(ok, &cause, error);
}

const asr_segment *asr_job_poll(asr_job *job)
{
    return job_poll(job);
}

bool asr_job_running(const asr_job *job)
{
    return job_running(job);
}

asr_status asr_job_status(const asr_job *job, asr_error *error)
{
    Error cause;
    return api_status(job_succeeded(job, &cause), &cause, error);
}

const char *asr_job_language(const asr_job *job)
{
    return job_language(job).code;
}

const char *asr_job_language_name(const asr_job *job)
{
    return job_language(job).name;
}

double asr_job_language_probability(const asr_job *job)
{
    const ModelLanguage *language = job->language ? job->language : job->current_language;
    if (!job_language(job).code) return 0;
    return job->first_languages.languages[0] ? language_probability(&job->first_languages, language)
                                             : 1;
}

const char *asr_job_model(const asr_job *job)
{
    return job->model_names.size ? job->model_names.data : job->own.model->name;
}

const char *asr_job_task(const asr_job *job)
{
    return job->own.settings.task == TASK_TRANSLATE ? "translate" : "transcribe";
}

double asr_job_duration(const asr_job *job)
{
    return frames_duration(&job->frames);
}

int asr_job_channels(const asr_job *job)
{
    return job->frames.channels;
}

const char *asr_job_notice(const asr_job *job)
{
    return job->frames.notice;
}

double asr_job_position(const asr_job *job)
{
    return (double)job_frames_done(job) / MEL_FRAMES_PER_SECOND;
}

const asr_range *asr_job_left_out(const asr_job *job, size_t *count)
{
    *count = job->left_out.size / sizeof(asr_range);
    return (const asr_range *)job->left_out.data;
}

void asr_job_resume(asr_job *job, double position)
{
    if (position > 0) job->resume_frame = llround(fmin(position, 1e9) * MEL_FRAMES_PER_SECOND);
}

void asr_job_free(asr_job *job)
{
    if (!job) return;
    scheduler_remove(job->scheduler, job);
    job_free(job);
}
