#include "prepare/cutter.h"

#include <stdlib.h>

#include "align/align.h"
#include "base/path.h"
#include "prepare/pieces.h"

static void lend_recognizer(const PrepareObserver *observer, asr_recognizer *recognizer)
{
    if (observer->lend_recognizer) observer->lend_recognizer(observer->user, recognizer);
}

static bool open_model(Cutter *cutter, Error *error)
{
    Progress loading = cutter->observer->loading;
    if (!cutter->recognizer && !cutter->failure.status &&
        asr_model_open(cutter->options, loading.report, loading.user, &cutter->model,
                       &cutter->failure) == ASR_OK &&
        asr_recognizer_create(cutter->model, cutter->options, &cutter->recognizer,
                              &cutter->failure) == ASR_OK)
        lend_recognizer(cutter->observer, cutter->recognizer);
    if (cutter->failure.status) *error = cutter->failure;
    return !cutter->failure.status;
}

static bool set_seconds(asr_options *options, const char *name, double seconds, Error *error)
{
    char text[32];
    snprintf(text, sizeof text, "%.3f", seconds);
    return asr_options_set(options, name, text, error) == ASR_OK;
}

static bool set_channel(asr_options *options, int channel, Error *error)
{
    char text[16];
    snprintf(text, sizeof text, "%d", channel);
    return asr_options_set(options, "channel", text, error) == ASR_OK;
}

static asr_job *submit(Cutter *cutter, const Passage *passage, Error *error)
{
    asr_options *options = NULL;
    asr_job *job = NULL;
    bool ok =
        asr_options_copy(cutter->options, &options, error) == ASR_OK &&
        align_set_options(options, false, error) &&
        set_seconds(options, "start", passage->start, error) &&
        set_seconds(options, "end", passage->end, error) &&
        (!passage->track || asr_options_set(options, "track", passage->track, error) == ASR_OK) &&
        (!passage->channel || set_channel(options, passage->channel, error)) &&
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

typedef struct {
    const PrepareObserver *observer;
    const Passage *passage;
} PassageProgress;

static void report_position(void *user, double seconds)
{
    const PassageProgress *progress = user;
    const Passage *passage = progress->passage;
    progress->observer->advance(progress->observer->user, path_name(passage->audio),
                                seconds / (passage->end - passage->start), "aligning");
}

static bool align_passage(Cutter *cutter, const Passage *passage, Reference *reference,
                          Error *error)
{
    asr_job *job = submit(cutter, passage, error);
    if (!job) return false;
    AlignProgress progress = {cutter->observer->advance ? report_position : NULL,
                              &(PassageProgress){cutter->observer, passage}};
    bool ok = align_recognize(cutter->recognizer, job, reference, progress, error);
    if (!ok) cutter->failure = *error;
    ok = ok && asr_job_status(job, error) == ASR_OK;
    asr_job_free(job);
    return ok && reference_time(reference, passage->end - passage->start, error);
}

static bool write_reference(const Passage *passage, Reference *reference, Error *error)
{
    for (size_t i = 0; i < passage->line_count; i++) {
        if (!reference_add_cue(reference, &passage->lines[i], error)) return false;
    }
    reference_finish(reference);
    return true;
}

bool cutter_cut(Cutter *cutter, const Passage *passage, Cues *pieces, Error *error)
{
    Reference reference = {.audio_start = passage->start};
    bool ok = write_reference(passage, &reference, error) && open_model(cutter, error) &&
              align_passage(cutter, passage, &reference, error) &&
              pieces_cut(&(Cutting){&reference, passage->start, passage->end, cutter->least_match},
                         pieces, error);
    if (!ok) error_prefix(error, "cannot cut %s", passage->audio);
    reference_free(&reference);
    return ok;
}

void cutter_free(Cutter *cutter)
{
    lend_recognizer(cutter->observer, NULL);
    asr_recognizer_free(cutter->recognizer);
    asr_model_free(cutter->model);
}
