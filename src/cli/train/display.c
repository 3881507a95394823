#include "cli/train/display.h"

#include <math.h>

#include "cli/console/terminal.h"
#include "cli/process/interrupt.h"
#include "comm/comm.h"

static void show_note(void *user, const Error *line)
{
    TrainDisplay *display = user;
    progress_bar_clear(&display->bar);
    if (comm_leads()) fprintf(stderr, "asr: %s\n", line->message);
}

static bool show_preparation(void *user, const char *activity, uint64_t done, uint64_t total)
{
    ProgressBar *bar = &((TrainDisplay *)user)->bar;
    if (progress_bar_due(bar))
        progress_bar_draw(bar, activity, total ? (double)done / (double)total : NAN, "");
    return !interrupt_requested();
}

static void show_progress(TrainDisplay *display, const TrainStatus *status, bool validating)
{
    const History *history = status->history;
    char detail[96] = "validating";
    if (!validating) {
        char speed[32] = "";
        if (status->speed > 0)
            snprintf(speed, sizeof speed, "  %.0f%s", status->speed, history->measures->speed_unit);
        snprintf(detail, sizeof detail, "epoch %d/%d  loss %.3f%s", history->count + 1,
                 status->schedule->epochs,
                 history->losses.total / fmax((double)history->losses.targets, 1), speed);
    }
    progress_bar_draw(&display->bar, "Training", status->progress, detail);
}

static void show_epoch(const TrainStatus *status)
{
    const History *history = status->history;
    int epoch = history->count;
    fprintf(stderr, "epoch %d/%d  %s  loss %.3f", epoch, status->schedule->epochs,
            clock_text(history_metric(history, epoch, METRIC_SECONDS)).text,
            history_metric(history, epoch, METRIC_LOSS));
    double figure = history_metric(history, epoch, METRIC_FIGURE);
    if (!isnan(figure)) {
        fprintf(stderr, "  validation loss %.3f  %s %.2f",
                history_metric(history, epoch, METRIC_VALID_LOSS), history->measures->figure.name,
                figure);
    }
    fputc('\n', stderr);
}

static void show_verdict(const History *history)
{
    const Figure *figure = &history->measures->figure;
    double value = history_final_figure(history);
    if (history->has_interval)
        printf("Training changed it by %+.2f, with a 95%% interval from %+.2f to %+.2f.\n",
               value - history->original_figure, history->change_low, history->change_high);
    if (history->original_kept) {
        puts("No epoch did as well as the original, so this model is a copy of that.");
    } else if (figure_is_better(figure, history->original_figure, value)) {
        puts("This model is worse than the original on the validation data.");
    } else if (!history->has_interval || history->change_low * history->change_high <= 0) {
        puts("The validation data cannot tell this model from the original.");
    }
}

static void show_result(const TrainDisplay *display, const History *history)
{
    if (!display->begun) fputs("asr: this run is already complete\n", stderr);
    int best = history_best(history);
    const Figure *figure = &history->measures->figure;
    double value = history_final_figure(history);
    terminal_put(display->folder, stdout);
    if (history->original_kept) {
        printf(": the original, with validation %s %.2f; the best that was trained has %.2f\n",
               figure->name, history->original_figure, value);
        show_verdict(history);
        return;
    }
    if (history->average_kept) {
        printf(": the average of %d epochs, with validation %s %.2f", history->averaged,
               figure->name, value);
    } else {
        printf(": epoch %d, with validation %s %.2f", best, figure->name, value);
    }
    if (history->has_original) printf(", from %.2f", history->original_figure);
    putchar('\n');
    if (history->has_original) show_verdict(history);
}

static void show_event(void *user, TrainEvent event, const TrainStatus *status)
{
    TrainDisplay *display = user;
    const History *history = status->history;
    if (event == EVENT_BEGUN) {
        display->begun = true;
        interrupt_wait_for_saving();
    }
    if (!comm_leads()) return;
    if (event == EVENT_UPDATED || event == EVENT_VALIDATING) {
        if (event == EVENT_VALIDATING || progress_bar_due(&display->bar))
            show_progress(display, status, event == EVENT_VALIDATING);
        return;
    }
    progress_bar_clear(&display->bar);
    if (event == EVENT_ORIGINAL_VALIDATED)
        fprintf(stderr, "before  validation %s %.2f\n", history->measures->figure.name,
                history->original_figure);
    if (event == EVENT_EPOCH_ENDED) show_epoch(status);
    if (event == EVENT_FINISHED) show_result(display, history);
    if (event != EVENT_BEGUN) return;
    if (history->count || history->batch)
        fprintf(stderr, "asr: resuming at %.0f%% of the run\n", 100 * status->progress);
    fputs("asr: to watch it learn, open ", stderr);
    terminal_put(display->folder, stderr);
    fputs("/report.html\n", stderr);
}

Observer train_display_observe(TrainDisplay *display, const char *folder)
{
    *display = (TrainDisplay){folder, progress_bar_create(), false};
    return (Observer){
        display, show_event, show_note, {show_preparation, display}, interrupt_flag()};
}
