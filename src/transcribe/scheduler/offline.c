#include "transcribe/scheduler/offline.h"

#include <stdlib.h>
#include <string.h>

/* Recordings open at once. */
enum { MAX_OPEN_ROWS = 16 };

struct Offline {
    Settings settings; /* whose language is borrowed from a row */
    Scheduler *scheduler;
    size_t *votes; /* while they are counted: rows with speech in each of the model's languages */
};

/* A row that is being transcribed, unless `job` is NULL. */
typedef struct {
    Job *job;
    size_t index;
    Buffer text;
} OpenRow;

Offline *offline_create(const Model *model, int task, DeviceChoice device, int beam,
                        const atomic_bool *interrupted, Error *error)
{
    Offline *offline = allocate(1, sizeof *offline, error);
    if (!offline) return NULL;
    if (options_init(&settings_table, &offline->settings, error) &&
        settings_set(&offline->settings, "task",
                     task == TASK_TRANSLATE ? "translate" : "transcribe", error))
        offline->scheduler = scheduler_create_on(model, device, 0, error);
    if (!offline->scheduler) {
        offline_free(offline);
        return NULL;
    }
    offline->settings.beam = beam;
    offline->settings.validating = true;
    offline->scheduler->context.interrupted = interrupted;
    return offline;
}

void offline_free(Offline *offline)
{
    if (!offline) return;
    scheduler_free(offline->scheduler);
    offline->settings.language = offline->settings.track = NULL;
    options_free(&settings_table, &offline->settings);
    free(offline);
}

const Settings *offline_settings_for(Offline *offline, const Utterance *row)
{
    if (row->source) return &offline->settings;
    offline->settings.start = row->start;
    offline->settings.end = row->end;
    offline->settings.channel = row->channel > 0 ? row->channel : 0;
    offline->settings.track = (char *)row->track;
    const Model *model = offline->scheduler->runners[0]->model;
    const ModelLanguage *named =
        row->language ? model_find_language(model, row->language, &(Error){0}) : NULL;
    bool takes = model->multilingual || (named && named->written);
    offline->settings.language = takes ? (char *)row->language : NULL;
    return &offline->settings;
}

static bool fail_at(const Utterance *row, Error *error)
{
    if (row->file && error->status != ASR_ERROR_CANCELLED)
        error_prefix(error, "%s:%zu", row->file, row->line);
    return false;
}

static bool open_row(Offline *offline, const Utterance *rows, size_t index, OpenRow *open,
                     Error *error)
{
    const Utterance *row = &rows[index];
    open->index = index;
    open->job =
        job_create(offline->scheduler->runners[0]->model, offline_settings_for(offline, row),
                   (JobInput){row->audio, row->source, .language = row->language}, error);
    if (open->job) scheduler_add(offline->scheduler, open->job);
    return open->job || fail_at(row, error);
}

static void close_row(OpenRow *open)
{
    if (!open->job) return;
    scheduler_remove(open->job->scheduler, open->job);
    job_free(open->job);
    buffer_free(&open->text);
    open->job = NULL;
}

/* Closes the row once its text is complete. */
static bool collect_row(Offline *offline, OpenRow *open, const Utterance *rows, char **texts,
                        Error *error)
{
    Buffer *text = &open->text;
    for (const asr_segment *segment; (segment = job_poll(open->job));)
        buffer_append_text(text, segment->text + (text->size ? 0 : strspn(segment->text, " ")));
    if (job_running(open->job)) return true;
    if (!job_succeeded(open->job, error)) return fail_at(&rows[open->index], error);
    if (offline->votes && text->size && open->job->language)
        offline->votes[open->job->language - open->job->own.model->languages]++;
    while (text->size && text->data[text->size - 1] == ' ') buffer_truncate(text, text->size - 1);
    texts[open->index] = buffer_take(text, error);
    close_row(open);
    return texts[open->index];
}

bool offline_transcribe(Offline *offline, const Utterance *rows, size_t count, char **texts,
                        Error *error)
{
    Scheduler *scheduler = offline->scheduler;
    OpenRow open[MAX_OPEN_ROWS] = {0};
    for (size_t i = 0; i < count; i++) texts[i] = NULL;
    bool ok = true;
    for (size_t next = 0; ok && (next < count || scheduler->jobs);) {
        for (int i = 0; ok && i < MAX_OPEN_ROWS; i++) {
            if (open[i].job) {
                ok = collect_row(offline, &open[i], rows, texts, error);
            } else if (next < count && scheduler_wants_job(scheduler)) {
                ok = open_row(offline, rows, next++, &open[i], error);
            }
        }
        ok = ok && scheduler_step(scheduler, error);
    }
    for (int i = 0; i < MAX_OPEN_ROWS; i++) close_row(&open[i]);
    for (size_t i = 0; !ok && i < count; i++) {
        free(texts[i]);
        texts[i] = NULL;
    }
    return ok;
}

bool offline_commonest_language(Offline *offline, const Utterance *rows, size_t count,
                                const ModelLanguage **language, Error *error)
{
    const Model *model = offline->scheduler->runners[0]->model;
    size_t *votes = offline->votes = allocate(model->language_count, sizeof *votes, error);
    char **texts = allocate(count, sizeof *texts, error);
    bool ok = votes && texts && offline_transcribe(offline, rows, count, texts, error);
    for (size_t i = 0; ok && i < count; i++) free(texts[i]);
    /* A tie goes to the earlier token, since they are in order of the model's training data. */
    const ModelLanguage *all = model->languages;
    int best = 0;
    for (int i = 0; ok && i < model->language_count; i++) {
        if (votes[i] > votes[best] || (votes[i] == votes[best] && all[i].token < all[best].token))
            best = i;
    }
    *language = &all[best];
    free(texts);
    free(votes);
    offline->votes = NULL;
    return ok;
}

Scheduler *offline_scheduler(const Offline *offline)
{
    return offline->scheduler;
}
