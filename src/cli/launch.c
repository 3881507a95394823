#include "cli/launch.h"

#include <string.h>

#include "base/random.h"
#include "cli/interrupt.h"
#include "cli/progress_bar.h"
#include "cli/ranks.h"
#include "cli/runner.h"
#include "comm/comm.h"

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
static bool load(const asr_options *library, bool for_text, asr_model **model,
                 asr_recognizer **recognizer, Error *error)
{
    ProgressBar bar = progress_bar_create();
    asr_job *trial = NULL;
    bool ok = asr_model_open(library, progress_bar_report, &bar, model, error) == ASR_OK &&
              asr_recognizer_create(*model, library, recognizer, error) == ASR_OK &&
              (for_text ? asr_job_submit_text(*recognizer, library, "", &trial, error)
                        : asr_job_submit(*recognizer, library, &trial, error)) == ASR_OK;
    asr_job_free(trial);
    progress_bar_clear(&bar);
    return ok;
}

bool launch_load(const asr_options *library, asr_model **model, asr_recognizer **recognizer,
                 Error *error)
{
    return load(library, false, model, recognizer, error);
}

bool launch_load_for_text(const asr_options *library, asr_model **model,
                          asr_recognizer **recognizer, Error *error)
{
    return load(library, true, model, recognizer, error);
}

/* The ranks name inputs to each other by their places. */
static bool check_plans_match(const Plan *plan, Error *error)
{
    uint64_t key = 0;
    for (size_t i = 0; comm_size() > 1 && i < plan->inputs->count; i++) {
        const char *audio = plan->inputs->items[i].audio;
        if (strcmp(audio, "-") == 0)
            return FAIL(error, ASR_ERROR_USAGE,
                        "standard input cannot be shared between ranks; give files");
        key = random_mix(random_mix_bytes(key, audio, strlen(audio)), plan->wanted[i]);
    }
    return comm_check_same(
        key, "it sees other inputs or outputs than rank 0; put them on a shared file system",
        error);
}

int launch(const Plan *plan, const JobOptions *options)
{
    Error error;
    Output shared = {0};
    asr_model *model = NULL;
    asr_recognizer *recognizer = NULL;
    bool ready = check_plans_match(plan, &error) &&
                 comm_agree(!comm_leads() || open_destination(plan, &shared, &error), &error) &&
                 (!has_work(plan) || launch_load(options->options, &model, &recognizer, &error));
    ready = comm_agree(ready, &error);
    interrupt_forward(recognizer);
    int status = !ready         ? interrupt_report(&error)
                 : comm_leads() ? runner_run(plan, recognizer, options,
                                             plan->destination->is_folder ? NULL : &shared)
                                : ranks_work(plan, recognizer, options);
    interrupt_forward(NULL);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    output_free(&shared);
    return status;
}
