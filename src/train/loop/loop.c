/* Writing the checkpoint commits a step. What the checkpoint relies on is written before it, and is
 * simply made again if the process dies in between; what follows from it is redone on resuming. */
#include "train/loop/loop.h"

#include <math.h>
#include <sys/param.h>
#include <time.h>

#include "base/file.h"
#include "base/random.h"
#include "comm/comm.h"
#include "train/loop/host_copy.h"
#include "train/loop/resume.h"
#include "train/loop/sharing.h"
#include "train/loop/stored.h"
#include "train/report/metrics.h"
#include "train/report/report.h"

#define INTERRUPTED "interrupted; the same command resumes"
#define DIVERGED "lower learning_rate, or raise warmup, and train into a new folder"

enum { MOST_SKIPPED_IN_A_ROW = 10 };

typedef struct {
    Trainer *trainer;
    const TrainTask *task;
    void *user; /* the task's */
    const LoopSettings *settings;
    const RunFolder *folder;
    const Observer *observer;
    Schedule schedule;
    History history;
    int batches;     /* in this epoch */
    bool unsaved;    /* updates since the last checkpoint */
    double origin;   /* the clock when the run's seconds were 0 */
    double saved_at; /* in the run's seconds */
    double speed;
} TrainLoop;

static double seconds_of_run(const TrainLoop *loop)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9 - loop->origin;
}

static double progress_of(const TrainLoop *loop)
{
    double within = (double)loop->history.batch / MAX(loop->batches, 1);
    return (loop->history.count + within) / loop->schedule.epochs;
}

static void announce(const TrainLoop *loop, TrainEvent event)
{
    TrainStatus status = {&loop->history, &loop->schedule, progress_of(loop), loop->speed};
    loop->observer->event(loop->observer->user, event, &status);
}

/* ---- Files ---- */

/* The other ranks wait for the leader to write, and learn how it went. */
#define BY_LEADER(writing, error) comm_agree(!comm_leads() || (writing), error)

static bool save(TrainLoop *loop, Error *error)
{
    loop->history.seconds = loop->saved_at = seconds_of_run(loop);
    loop->unsaved = false;
    return !comm_leads() || ON_HOST(loop->trainer, HOST_OPTIMISER,
                                    resume_save(run_folder_file(loop->folder, RUN_CHECKPOINT).text,
                                                loop->trainer, &loop->history, error),
                                    error);
}

/* After an interruption or a failure that leaves the weights sound. Returns false. */
static bool save_and_stop(TrainLoop *loop, Error *error)
{
    comm_agree(false, error);
    /* Ctrl-C reaches a decoding ffmpeg too, whose failure is then no news. */
    if (*loop->observer->interrupted) {
        error_set(error, ASR_ERROR_CANCELLED, INTERRUPTED);
    }
    Error failure;
    if (loop->unsaved && !save(loop, &failure)) *error = failure;
    return false;
}

/* Brings the rest of the folder into line with the checkpoint. */
static bool settle(const TrainLoop *loop, Error *error)
{
    int best[MAX_AVERAGED];
    int count = history_rank(&loop->history, loop->settings->average, best);
    run_folder_keep_epochs(loop->folder, best, loop->history.finished ? 0 : count);
    return metrics_update(run_folder_file(loop->folder, RUN_METRICS).text, &loop->history, error);
}

static bool write_model(const TrainLoop *loop, Error *error)
{
    const TrainTask *task = loop->task;
    RunPath path = run_folder_file(loop->folder, RUN_MODEL);
    return ON_HOST(loop->trainer, HOST_READ,
                   task->write_model ? task->write_model(loop->user, loop->folder, error)
                                     : stored_write_model(loop->trainer, path.text, error),
                   error);
}

static bool write_report(const TrainLoop *loop, Error *error)
{
    Buffer details = {0};
    bool final = loop->history.finished && !loop->history.original_kept;
    bool ok = (!loop->task->report || loop->task->report(loop->user, final, &details, error)) &&
              buffer_check(&details, error) &&
              report_write(loop->folder, &loop->history, loop->schedule.epochs,
                           buffer_text(&details), error);
    buffer_free(&details);
    return ok;
}

static bool loses_to_original(const TrainLoop *loop, double figure)
{
    return loop->task->restore_original && history_original_beats(&loop->history, figure);
}

/* Stores the latest epoch's weights if they are among the best, and as the model if the best. */
static bool keep_if_good(const TrainLoop *loop, Error *error)
{
    int best[MAX_AVERAGED], epoch = loop->history.count, place = 0;
    int count = history_rank(&loop->history, loop->settings->average, best);
    while (place < count && best[place] != epoch) place++;
    if (place == count) return true;
    RunPath path = run_folder_epoch(loop->folder, epoch);
    bool loses = loses_to_original(loop, history_metric(&loop->history, epoch, METRIC_FIGURE));
    return ON_HOST(loop->trainer, HOST_READ, stored_write_model(loop->trainer, path.text, error),
                   error) &&
           (place > 0 || loses || write_model(loop, error));
}

/* ---- Updates ---- */

static bool is_finite(const Losses *losses)
{
    double sum = losses->total;
    for (int part = 0; part < LOSS_PARTS; part++) sum += losses->parts[part];
    return isfinite(sum);
}

static bool skip_update(TrainLoop *loop, const char *culprit, Error *error)
{
    History *history = &loop->history;
    trainer_clear_gradients(loop->trainer);
    if (++history->skipped >= MOST_SKIPPED_IN_A_ROW) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "epoch %d: the %s was not finite in %d updates in a row; " DIVERGED,
                    history->count + 1, culprit, history->skipped);
    }
    NOTE(loop->observer, "warning: epoch %d, batch %d: the %s is not finite; update skipped",
         history->count + 1, history->batch + 1, culprit);
    return true;
}

static bool apply_gradient(TrainLoop *loop, const Losses *losses, Error *error)
{
    if (!is_finite(losses)) return skip_update(loop, "loss", error);
    AdamSettings adam = loop->settings->adam;
    adam.learning_rate =
        schedule_learning_rate(&loop->schedule, loop->trainer->updates + 1, progress_of(loop));
    if (!isfinite(trainer_update(loop->trainer, &adam, losses->targets))) {
        return skip_update(loop, "gradient", error);
    }
    losses_add(&loop->history.losses, losses);
    loop->history.learning_rate = adam.learning_rate;
    loop->history.skipped = 0;
    return true;
}

static bool train_share(TrainLoop *loop, int end, Losses *losses, double *work, Error *error)
{
    const History *history = &loop->history;
    const TrainTask *task = loop->task;
    uint64_t key = random_mix((uint64_t)loop->settings->seed, (uint64_t)history->count);
    for (int batch = history->batch + comm_rank(); batch < end; batch += comm_size()) {
        TrainStep step = {batch, progress_of(loop), random_mix(key, (uint64_t)batch),
                          batch + comm_size() >= end};
        if (*loop->observer->interrupted) return FAIL(error, ASR_ERROR_CANCELLED, INTERRUPTED);
        if (!task->train_batch(loop->user, step, losses, work, error)) return false;
    }
    return true;
}

static bool update(TrainLoop *loop, double *work, Error *error)
{
    History *history = &loop->history;
    int end = MIN(history->batch + loop->settings->accumulate * comm_size(), loop->batches);
    Losses losses = {0};
    double done = 0;
    bool ok = train_share(loop, end, &losses, &done, error);
    sharing_finish(loop->trainer);
    ok = ok && device_wait(loop->trainer->context.device, error);
    if (!comm_agree(ok, error)) return save_and_stop(loop, error);
    sharing_sum_losses(&losses, &done);
    if (!apply_gradient(loop, &losses, error)) return false;
    *work += done;
    history->batch = end;
    loop->unsaved = true;
    return true;
}

static bool check_in_step(const TrainLoop *loop, Error *error)
{
    const History *history = &loop->history;
    const int64_t facts[] = {loop->trainer->updates, loop->batches, history->finished,
                             history->has_original};
    return comm_check_same(
        random_mix_bytes(0, facts, sizeof facts),
        "it sees other data or another checkpoint than rank 0; put both on a shared file system",
        error);
}

static bool train_epoch(TrainLoop *loop, Error *error)
{
    History *history = &loop->history;
    if (!loop->task->start_epoch(loop->user, history->count, history->batch, &loop->batches,
                                 error) ||
        !check_in_step(loop, error)) {
        return false;
    }
    double began = seconds_of_run(loop), work = 0;
    while (history->batch < loop->batches) {
        if (!update(loop, &work, error)) return false;
        double now = seconds_of_run(loop);
        loop->speed = work / (now - began);
        bool due = now - loop->saved_at >= 60 * loop->settings->checkpoint_minutes;
        if (!comm_agree(!due || history->skipped || save(loop, error), error)) return false;
        announce(loop, EVENT_UPDATED);
    }
    if (!history->count && history->losses.skipped) {
        NOTE(loop->observer, "warning: %lld %s", (long long)history->losses.skipped,
             history->measures->skipped_warning);
    }
    return history->losses.targets ||
           FAIL(error, ASR_ERROR_FORMAT, "epoch %d: no update was finite; " DIVERGED,
                history->count + 1);
}

/* ---- Epochs ---- */

static double accuracy_of(const Losses *losses)
{
    return losses->correct ? 100 * (double)losses->correct / (double)losses->targets : NAN;
}

/* `validation` is NULL if this epoch had none. */
static EpochMetrics measure(const TrainLoop *loop, const Validation *validation)
{
    const Losses *train = &loop->history.losses,
                 *valid = validation ? &validation->losses : &(Losses){0};
    double targets = (double)train->targets;
    EpochMetrics metrics = {{
        [METRIC_UPDATES] = (double)loop->trainer->updates,
        [METRIC_SECONDS] = seconds_of_run(loop),
        [METRIC_LEARNING_RATE] = loop->history.learning_rate,
        [METRIC_LOSS] = train->total / targets,
        [METRIC_ACCURACY] = accuracy_of(train),
        [METRIC_VALID_LOSS] = valid->targets ? valid->total / (double)valid->targets : NAN,
        [METRIC_VALID_ACCURACY] = accuracy_of(valid),
        [METRIC_FIGURE] = validation ? validation->figure : NAN,
    }};
    for (int part = 0; part < LOSS_PARTS; part++)
        metrics.values[METRIC_FIRST_PART + part] = train->parts[part] / targets;
    return metrics;
}

static bool validate(TrainLoop *loop, Validation *validation, Error *error)
{
    announce(loop, EVENT_VALIDATING);
    *validation = (Validation){0};
    if (!comm_agree(loop->task->validate(loop->user, validation, error), error))
        return save_and_stop(loop, error);
    sharing_sum_losses(&validation->losses, &(double){0});
    return true;
}

/* `latest` is replaced if this epoch is validated. */
static bool end_epoch(TrainLoop *loop, Validation *latest, Error *error)
{
    History *history = &loop->history;
    bool validates = schedule_validates(&loop->schedule, history->count + 1);
    if (validates) {
        if (!validate(loop, latest, error)) return false;
        if (!is_finite(&latest->losses)) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "epoch %d: the validation loss is not finite; " DIVERGED,
                        history->count + 1);
        }
    }
    EpochMetrics metrics = measure(loop, validates ? latest : NULL);
    history->batch = 0;
    history->losses = (Losses){0};
    if (!history_add(history, &metrics, error) ||
        !BY_LEADER(keep_if_good(loop, error) && write_report(loop, error) && save(loop, error) &&
                       settle(loop, error),
                   error)) {
        return false;
    }
    announce(loop, EVENT_EPOCH_ENDED);
    return true;
}

static bool has_epochs_left(const TrainLoop *loop)
{
    int patience = loop->settings->patience;
    return loop->history.count < loop->schedule.epochs &&
           (!patience || history_epochs_without_gain(&loop->history) < patience);
}

/* ---- The end ---- */

/* Gives the trainer the mean of these epochs' weights, and validates that. */
static bool try_mean(TrainLoop *loop, const int *epochs, int count, Validation *validation,
                     Error *error)
{
    return ON_HOST(loop->trainer, HOST_WRITE,
                   stored_read_mean(loop->trainer, loop->folder, epochs, count, error), error) &&
           validate(loop, validation, error);
}

/* `latest` is of the trainer's weights. */
static bool compete_with_original(TrainLoop *loop, const Validation *latest, Error *error)
{
    const TrainTask *task = loop->task;
    History *history = &loop->history;
    if (task->compare &&
        !task->compare(loop->user, &history->change_low, &history->change_high, error))
        return false;
    history->has_interval = task->compare && !isnan(history->change_low);
    history->original_kept = loses_to_original(loop, latest->figure);
    return !history->original_kept ||
           ON_HOST(loop->trainer, HOST_WRITE, task->restore_original(loop->user, error), error);
}

/* The best epoch owes some of its figure to luck, so the average need only come near it. */
static bool finish(TrainLoop *loop, Validation *validation, Error *error)
{
    History *history = &loop->history;
    int best[MAX_AVERAGED];
    int count = history_rank(history, loop->settings->average, best);
    if (!count) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s: no epoch was validated; delete it to start again",
                    run_folder_file(loop->folder, RUN_CHECKPOINT).text);
    }
    if (count > 1) {
        if (!try_mean(loop, best, count, validation, error)) return false;
        history->averaged = count;
        history->average_figure = validation->figure;
        history->average_kept =
            !figure_is_clearly_worse(&history->measures->figure, validation,
                                     history_metric(history, best[0], METRIC_FIGURE));
    }
    bool at_hand = count == 1 && best[0] == history->count && validation->samples;
    if (!at_hand && !history->average_kept && !try_mean(loop, best, 1, validation, error))
        return false;
    if (!compete_with_original(loop, validation, error)) return false;
    history->finished = true;
    return BY_LEADER(write_model(loop, error) && write_report(loop, error) && save(loop, error) &&
                         settle(loop, error),
                     error);
}

/* A resumed run does it again, since a comparison needs more than the figure. */
static bool measure_original(TrainLoop *loop, Error *error)
{
    const TrainTask *task = loop->task;
    History *history = &loop->history;
    if (!task->validate_original) return true;
    announce(loop, EVENT_VALIDATING);
    Validation validation = {0};
    bool ok = task->validate_original(loop->user, &validation, error) || save_and_stop(loop, error);
    history->has_original = ok;
    history->original_figure = validation.figure;
    if (ok) announce(loop, EVENT_ORIGINAL_VALIDATED);
    return ok;
}

static bool train_to_the_end(TrainLoop *loop, Error *error)
{
    loop->origin = seconds_of_run(loop) - loop->history.seconds;
    loop->saved_at = loop->history.seconds;
    announce(loop, EVENT_BEGUN);
    Validation validation = {0};
    bool ok = BY_LEADER(!loop->task->describe_model ||
                            loop->task->describe_model(loop->user, loop->folder, error),
                        error) &&
              measure_original(loop, error);
    while (ok && has_epochs_left(loop)) {
        ok = train_epoch(loop, error) && end_epoch(loop, &validation, error);
    }
    return ok && finish(loop, &validation, error);
}

/* The last checkpoint holds the final weights. */
static bool restore_model(const TrainLoop *loop, Error *error)
{
    return path_exists(run_folder_file(loop->folder, RUN_MODEL).text) || write_model(loop, error);
}

bool loop_run(Trainer *trainer, const TrainTask *task, void *user, const LoopSettings *settings,
              const RunFolder *folder, const Observer *observer, Error *error)
{
    TrainLoop loop = {
        .trainer = trainer,
        .task = task,
        .user = user,
        .settings = settings,
        .folder = folder,
        .observer = observer,
        .history = {.measures = task->measures, .ranks_by_loss = task->ranks_by_loss}};
    if (!task->start_epoch(user, 0, 0, &loop.batches, error)) return false;
    loop.schedule = schedule_plan(settings, loop.batches, comm_size());
    RunPath checkpoint = run_folder_file(folder, RUN_CHECKPOINT);
    bool ok = (!path_exists(checkpoint.text) ||
               ON_HOST(trainer, HOST_WRITE | HOST_OPTIMISER,
                       resume_load(checkpoint.text, trainer, &loop.history, error), error)) &&
              check_in_step(&loop, error) && BY_LEADER(settle(&loop, error), error) &&
              (loop.history.finished ? BY_LEADER(restore_model(&loop, error), error)
                                     : train_to_the_end(&loop, error));
    if (ok) announce(&loop, EVENT_FINISHED);
    history_free(&loop.history);
    return ok;
}
