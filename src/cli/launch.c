#include "cli/launch.h"

#include "cli/interrupt.h"
#include "cli/progress_bar.h"
#include "cli/runner.h"

static bool has_work(const Plan *plan)
{
    return plan->inputs->count > plan->kept;
}

/* Finds an unwritable destination now, and not after an hour's work. */
static bool open_destination(const Plan *plan, Output *shared, Error *error)
{
    const char *path = plan->destination->path;
    if (plan->destination->is_folder) return !has_work(plan) || output_probe_folder(path, error);
    return output_open(shared, path, error) &&
           (shared->is_stream || !has_work(plan) || output_probe_file(path, error));
}

/* The empty job shows, once and not for every input, whether the options suit the model. */
bool launch_load(const asr_options *library, asr_model **model, asr_recognizer **recognizer,
                 Error *error)
{
    ProgressBar bar = progress_bar_create();
    asr_job *trial = NULL;
    bool ok = asr_model_open(library, progress_bar_report, &bar, model, error) == ASR_OK &&
              asr_recognizer_create(*model, library, recognizer, error) == ASR_OK &&
              asr_job_submit(*recognizer, library, &trial, error) == ASR_OK;
    asr_job_free(trial);
    progress_bar_clear(&bar);
    return ok;
}

int launch(const Plan *plan, const JobOptions *options)
{
    Error error;
    Output shared = {0};
    asr_model *model = NULL;
    asr_recognizer *recognizer = NULL;
    bool ready = open_destination(plan, &shared, &error) &&
                 (!has_work(plan) || launch_load(options->options, &model, &recognizer, &error));
    interrupt_forward(recognizer);
    int status =
        ready ? runner_run(plan, recognizer, options, plan->destination->is_folder ? NULL : &shared)
              : interrupt_report(&error);
    interrupt_forward(NULL);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    output_free(&shared);
    return status;
}
