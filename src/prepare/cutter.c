#include "prepare/cutter.h"

#include <stdlib.h>
#include <string.h>

#include "cli/process/interrupt.h"
#include "data/folders/paths.h"
#include "prepare/pieces.h"

static bool open_model(Cutter *cutter, Error *error)
{
    if (!cutter->recognizer && !cutter->failure.status &&
        asr_model_open(cutter->options, progress_bar_report, cutter->bar, &cutter->model,
                       &cutter->failure) == ASR_OK &&
        asr_recognizer_create(cutter->model, cutter->options, &cutter->recognizer,
                              &cutter->failure) == ASR_OK)
        interrupt_forward(cutter->recognizer);
    if (cutter->failure.status) *error = cutter->failure;
    return !cutter->failure.status;
}

static bool set_seconds(asr_options *options, const char *name, double seconds, Error *error)
{
    char text[32];
    snprintf(text, sizeof text, "%.3f", seconds);
    return asr_options_set(options, name, text, error) == ASR_OK;
}

static asr_job *submit(Cutter *cutter, const Passage *passage, Error *error)
{
    asr_options *options = NULL;
    asr_job *job = NULL;
    bool ok =
        asr_options_copy(cutter->options, &options, error) == ASR_OK &&
        asr_options_set(options, "word-times", "true", error) == ASR_OK &&
        asr_options_set(options, "task", "transcribe", error) == ASR_OK &&
        set_seconds(options, "start", passage->start, error) &&
        set_seconds(options, "end", passage->end, error) &&
        (!passage->track || asr_options_set(options, "track", passage->track, error) == ASR_OK) &&
        (!passage->language ||
         asr_options_set(options, "language", passage->language, error) == ASR_OK) &&
        asr_job_submit_file(cutter->recognizer, options, passage->audio, &job, error) == ASR_OK;
    if (!ok && passage->language && error->status == ASR_ERROR_USAGE) {
        Error cause = *error;
        error_set(error, cause.status, "%s (--heard-as names a related language to listen in)",
                  cause.message);
    }
    asr_options_free(options);
    return job;
}

static bool listen_to(Cutter *cutter, const Passage *passage, Reference *reference, Error *error)
{
    asr_job *job = submit(cutter, passage, error);
    if (!job) return false;
    bool ok = true;
    while (ok && asr_job_running(job)) {
        if (asr_recognizer_step(cutter->recognizer, error) != ASR_OK) {
            cutter->failure = *error;
            ok = false;
        }
        for (const asr_segment *segment; (segment = asr_job_poll(job));)
            reference_add_hypothesis(reference, segment);
        if (progress_bar_due(cutter->bar)) {
            progress_bar_draw(cutter->bar, path_name(passage->audio),
                              asr_job_position(job) / (passage->end - passage->start), "aligning");
        }
    }
    ok = ok && asr_job_status(job, error) == ASR_OK;
    asr_job_free(job);
    return ok && (reference_time(reference, passage->end - passage->start) || FAIL_MEMORY(error));
}

/* Appends to `sources` a pointer to its line for each word. */
static bool write_reference(const Passage *passage, Reference *reference, Buffer *sources,
                            Error *error)
{
    for (const Cue *line = passage->lines; line < passage->lines + passage->line_count; line++) {
        size_t first = reference->word_count;
        if (!reference_add_line(reference, span_trim((TextSpan){line->text, strlen(line->text)}),
                                error))
            return false;
        for (size_t i = first; i < reference->word_count; i++)
            buffer_append(sources, &line, sizeof(const Cue *));
    }
    return buffer_check(sources, error) && reference_finish(reference, error);
}

bool cutter_cut(Cutter *cutter, const Passage *passage, Cues *pieces, Error *error)
{
    Reference reference = {.audio_start = passage->start};
    Buffer sources = {0};
    bool ok = write_reference(passage, &reference, &sources, error) && open_model(cutter, error) &&
              listen_to(cutter, passage, &reference, error) &&
              pieces_cut(&(Cutting){&reference, (const Cue *const *)sources.data, passage->start,
                                    passage->end, cutter->least_match},
                         pieces, error);
    if (!ok) error_prefix(error, "cannot cut %s", passage->audio);
    buffer_free(&sources);
    reference_free(&reference);
    return ok;
}

void cutter_free(Cutter *cutter)
{
    interrupt_forward(NULL);
    asr_recognizer_free(cutter->recognizer);
    asr_model_free(cutter->model);
}
