#include "transcribe/offline.h"

#include <stdlib.h>
#include <string.h>

#include "models/native/native.h"
#include "transcribe/plot.h"

/* Recordings open at once. */
enum { MAX_OPEN_ROWS = 16 };

struct Offline {
    Model model;
    Settings settings;
    Scheduler *scheduler;
};

/* A row that is being transcribed, unless `job` is NULL. */
typedef struct {
    Job *job;
    size_t index;
    Buffer text;
} OpenRow;

Offline *offline_create(const NativeConfig *config, const Transformer *network,
                        const Tokenizer *tokenizer, int threads, int beam,
                        const atomic_bool *interrupted, Error *error)
{
    Offline *offline = allocate(1, sizeof *offline, error);
    if (!offline) return NULL;
    char width[16];
    snprintf(width, sizeof width, "%d", beam);
    if (native_borrow(&offline->model, config, network, tokenizer, error) &&
        options_init(&settings_table, &offline->settings, error) &&
        options_set(&settings_table, &offline->settings, "beam", width, error)) {
        offline->scheduler = scheduler_create(&offline->model, threads, 0, error);
    }
    if (!offline->scheduler) {
        offline_free(offline);
        return NULL;
    }
    offline->scheduler->context.interrupted = interrupted;
    return offline;
}

void offline_free(Offline *offline)
{
    if (!offline) return;
    scheduler_free(offline->scheduler);
    options_free(&settings_table, &offline->settings);
    model_close(&offline->model);
    free(offline);
}

static const Settings *settings_for(Offline *offline, const Utterance *row)
{
    offline->settings.start = row->start;
    offline->settings.end = row->end;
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
    open->job = job_create(&offline->model, settings_for(offline, row), row->audio, error);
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
static bool collect_row(OpenRow *open, const Utterance *rows, char **texts, Error *error)
{
    Buffer *text = &open->text;
    for (const asr_segment *segment; (segment = job_poll(open->job));)
        buffer_append_text(text, segment->text + (text->size ? 0 : strspn(segment->text, " ")));
    if (job_running(open->job)) return true;
    if (!job_succeeded(open->job, error)) return fail_at(&rows[open->index], error);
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
                ok = collect_row(&open[i], rows, texts, error);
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

bool offline_picture(Offline *offline, const Utterance *row, Buffer *png, Error *error)
{
    Plot plot;
    bool ok = plot_make(&plot, offline->scheduler, settings_for(offline, row), row->audio, error) &&
              plot_write_png(&plot, png, error);
    plot_free(&plot);
    return ok || fail_at(row, error);
}
