#include "plot/plot.h"

#include <stdlib.h>
#include <string.h>

#include "decode/decoder.h"
#include "transcribe/review/fallback.h"
#include "transcribe/scheduler/routing.h"

static bool check_context(Context *context, Error *error)
{
    if (!context_ok(context)) *error = context->error;
    return context_ok(context);
}

static bool find_window(Job *job, Scheduler *scheduler, const char *path, Window *window,
                        Error *error)
{
    Context *context = &scheduler->context;
    while (job_running(job) && check_context(context, error)) {
        if (job_next_window(job, scheduler_tools(scheduler, scheduler->runners[0]), true, window))
            return true;
    }
    return check_context(context, error) && job_succeeded(job, error) &&
           FAIL(error, ASR_ERROR_FORMAT, "%s: there is no sound, or no speech, to plot", path);
}

static bool decode(Lane *lane, Scheduler *scheduler, Window *window, Error *error)
{
    Slot *slot = &lane->slot;
    Context *context = &scheduler->context;
    window->keeps_attention = true;
    Attempt attempt = fallback_first_attempt(slot->model, window);
    bool ok = slot_start(slot, context, window, attempt, error) && check_context(context, error);
    while (ok && (slot->searching || fallback_retries(slot, &lane->kept, &attempt))) {
        if (!slot->searching && !slot_retry(slot, context, attempt, error)) return false;
        batch_clear(&scheduler->runners[0]->batch);
        slot_ask(slot, &scheduler->runners[0]->batch);
        batch_run(&scheduler->runners[0]->batch, context, slot->model->network, NULL);
        ok = check_context(context, error) && slot_step(slot, context, error);
    }
    return ok;
}

static bool copy_spectrogram(Plot *plot, const Window *window, Error *error)
{
    MelFrames mel = window->mel;
    plot->start = window_time(window, 0);
    plot->frames = mel.count;
    plot->bins = mel.bins;
    plot->spectrogram = allocate(mel.count, mel.bins * sizeof(float), error);
    for (int i = 0; plot->spectrogram && i < mel.count * mel.bins; i++)
        plot->spectrogram[i % mel.bins * mel.count + i / mel.bins] = mel.values[i];
    return plot->spectrogram;
}

static bool copy_attention(Plot *plot, Slot *slot, Scheduler *scheduler, Error *error)
{
    const Model *model = slot->model;
    const Hypothesis *best = &slot->result.hypotheses[0];
    /* CTC's text may be longer than the decoder can read. */
    int limit = model->family->token_limit(model, plot->frames), count = 0;
    plot->columns = howmany(plot->frames, transformer_stride(&model->network->config));
    plot->tokens = allocate(best->length + 1, sizeof *plot->tokens, error);
    plot->attention = allocate(best->length + 1, plot->columns * sizeof(float), error);
    if (!plot->tokens || !plot->attention) return false;
    for (int i = 0; i < best->length && count < limit; i++) {
        if (model_is_text(model, best->tokens[i])) plot->tokens[count++] = best->tokens[i];
    }
    plot->tokens[count] = model->tokens.end;
    plot->rows = count + 1;
    average_attention(slot, &scheduler->runners[0]->batch, &scheduler->context, plot->tokens, count,
                      plot->columns, plot->attention);
    return check_context(&scheduler->context, error);
}

bool plot_make(Plot *plot, Scheduler *scheduler, const Settings *settings, const char *path,
               Error *error)
{
    *plot = (Plot){.model = scheduler->runners[0]->model};
    if (!scheduler->runners[0]->model->default_decoder->ask)
        return FAIL(error, ASR_ERROR_USAGE,
                    "a plot follows an attention decoder token by token, and this model has none");
    Window window;
    Lane *lane = allocate(1, sizeof *lane, error);
    Slot *slot = lane ? &lane->slot : NULL;
    Job *job = slot ? scheduler_create_job(scheduler, settings,
                                           (JobInput){.path = path, .needs_attention = true}, error)
                    : NULL;
    bool ok = job &&
              slot_init(slot, scheduler->runners[0]->model, scheduler->context.device, error) &&
              find_window(job, scheduler, path, &window, error) &&
              decode(lane, scheduler, &window, error) && copy_spectrogram(plot, &window, error) &&
              copy_attention(plot, slot, scheduler, error);
    if (slot) slot_free(slot);
    if (job) job_free(job);
    free(lane);
    return ok;
}

void plot_free(Plot *plot)
{
    free(plot->spectrogram);
    free(plot->tokens);
    free(plot->attention);
    *plot = (Plot){0};
}

bool plot_row_as_png(Offline *offline, const Utterance *row, Buffer *png, Error *error)
{
    Plot plot;
    bool ok = plot_make(&plot, offline_scheduler(offline), offline_settings_for(offline, row),
                        row->audio, error) &&
              plot_write_png(&plot, png, error);
    plot_free(&plot);
    if (!ok && row->file && error->status != ASR_ERROR_CANCELLED)
        error_prefix(error, "%s:%zu", row->file, row->line);
    return ok;
}
