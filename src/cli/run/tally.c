#include "cli/run/tally.h"

#include <math.h>

/* A recording's length is unknown until it is opened, so its size stands in for it. The rows of a
 * manifest may be parts of files, and count alike. A pipe has no size and weighs nothing. */
static double weight_of(const Input *input)
{
    struct stat status;
    if (input->row) return 1;
    return stat(input->audio, &status) == 0 && S_ISREG(status.st_mode) ? (double)status.st_size : 0;
}

Tally tally_begin(const Plan *plan)
{
    Tally tally = {.plan = plan, .bar = progress_bar_create(), .start_time = seconds_now()};
    for (size_t i = 0; tally.bar.enabled && i < plan->inputs->count; i++) {
        if (plan->wanted[i]) tally.total_weight += weight_of(&plan->inputs->items[i]);
    }
    return tally;
}

void tally_advance(Tally *tally, const Task *task)
{
    tally->audio_seconds += task->seconds;
    if (tally->bar.enabled) tally->ended_weight += weight_of(task->input);
}

void tally_show(Tally *tally, const Task *tasks)
{
    if (!progress_bar_due(&tally->bar)) return;
    double weight = tally->ended_weight, seconds = tally->audio_seconds;
    for (const Task *task = tasks; task; task = task->next) {
        if (!task->jobs) continue;
        double position = channels_position(task->jobs), duration = channels_duration(task->jobs);
        if (duration > 0) weight += weight_of(task->input) * fmin(position / duration, 1);
        seconds += position;
    }
    char detail[96];
    size_t count = plan_work(tally->plan);
    if (count > 1) {
        snprintf(detail, sizeof detail, "%zu/%zu recordings", tally->transcribed + tally->failed,
                 count);
    } else {
        snprintf(detail, sizeof detail, "%s of audio", clock_text(seconds).text);
    }
    progress_bar_draw(&tally->bar, "transcribing",
                      tally->total_weight > 0 ? weight / tally->total_weight : NAN, detail);
}

void tally_finish(Tally *tally)
{
    progress_bar_clear(&tally->bar);
    const Inputs *inputs = tally->plan->inputs;
    size_t kept = tally->plan->kept, failed = tally->failed + inputs->faults + tally->plan->refused;
    if (inputs->count + inputs->faults <= 1 && !kept) return;

    fprintf(stderr, "asr: %zu transcribed", tally->transcribed);
    if (tally->transcribed) {
        fprintf(stderr, " (%s of audio in %s)", clock_text(tally->audio_seconds).text,
                clock_text(seconds_now() - tally->start_time).text);
    }
    if (tally->silent) fprintf(stderr, ", %zu of them without speech", tally->silent);
    if (kept) fprintf(stderr, ", %zu already done (--force redoes them)", kept);
    if (failed) fprintf(stderr, ", %zu failed", failed);
    size_t left = plan_work(tally->plan) - tally->transcribed - tally->failed;
    if (left) fprintf(stderr, ", %zu left to do", left);
    fputc('\n', stderr);
}
