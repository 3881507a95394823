#include "cli/run/launch.h"

#include <string.h>

#include "base/random.h"
#include "cli/console/progress_bar.h"
#include "cli/files/fingerprint.h"
#include "cli/process/interrupt.h"
#include "cli/run/ranks.h"
#include "cli/run/runner.h"
#include "comm/comm.h"

/* A table stands for its manifest, as a transcript does for its recording. */
static Provenance provenance_of_shared(const Plan *plan)
{
    if (!plan->inputs->from_manifest) return plan_provenance(plan, &plan->inputs->items[0], 0);
    return (Provenance){
        .place = fingerprint_place(plan->text), .stamp = 1, .options = plan->options};
}

/* Finds an unwritable destination now, and not after an hour's work. */
static bool open_destination(const Plan *plan, Output *shared, Error *error)
{
    const char *path = plan->destination->path;
    if (plan->destination->is_folder) return !plan_work(plan) || output_probe_folder(path, error);
    if (!output_open(shared, path, error)) return false;
    shared->how.force = plan->destination->force;
    if (shared->is_stream || !plan_work(plan)) return true;
    shared->how.provenance = provenance_of_shared(plan);
    return output_probe_file(path, error);
}

bool launch_open(const asr_options *library, const Targets *targets, asr_model **model,
                 asr_recognizer **recognizer, Error *error)
{
    bool ok = asr_speakers_pull(library, error) == ASR_OK &&
              asr_model_open(library, NULL, NULL, model, error) == ASR_OK &&
              (!targets || targets_spare_model(targets, *model, error)) &&
              asr_recognizer_create(*model, library, recognizer, error) == ASR_OK;
    progress_bar_erase();
    return ok;
}

/* The empty job shows, once and not for every input, whether the options suit the model. */
static bool load(const asr_options *library, bool for_text, const Targets *targets,
                 asr_model **model, asr_recognizer **recognizer, Error *error)
{
    asr_job *trial = NULL;
    bool ok = launch_open(library, targets, model, recognizer, error) &&
              (for_text ? asr_job_submit_text(*recognizer, library, "", &trial, error)
                        : asr_job_submit(*recognizer, library, &trial, error)) == ASR_OK;
    asr_job_free(trial);
    progress_bar_erase();
    return ok;
}

bool launch_load(const asr_options *library, asr_model **model, asr_recognizer **recognizer,
                 Error *error)
{
    return load(library, false, NULL, model, recognizer, error);
}

bool launch_load_for_text(const asr_options *library, const Targets *targets, asr_model **model,
                          asr_recognizer **recognizer, Error *error)
{
    return load(library, true, targets, model, recognizer, error);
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
        key = random_mix_bytes(key, audio, strlen(audio));
        for (size_t format = 0; format < plan->destination->format_count; format++)
            key = random_mix(key, plan_wants_output(plan, i, format));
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
                 (!plan_work(plan) ||
                  load(options->options, false, &plan->targets, &model, &recognizer, &error));
    const char *path = plan->destination->path;
    Journal journal = {0};
    JobOptions jobs = *options;
    if (!plan->destination->is_folder && !output_names_stream(path)) {
        journal_open(&journal, path, strlen(path));
        jobs.journal = &journal;
    }
    ready = comm_agree(ready, &error);
    interrupt_forward(recognizer);
    int status = !ready         ? interrupt_report(&error)
                 : comm_leads() ? runner_run(plan, recognizer, &jobs,
                                             plan->destination->is_folder ? NULL : &shared)
                                : ranks_work(plan, recognizer, &jobs);
    interrupt_forward(NULL);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    output_free(&shared);
    journal_free(&journal);
    return status;
}
