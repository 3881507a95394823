#include "cli/run/progress.h"

#include <math.h>

/* A recording's length is unknown until it is opened, so its size stands in for it. The rows of a
 * manifest may be parts of files, and count alike. A pipe has no size and weighs nothing. */
static double weight_of(const Input *input)
{
    struct stat status;
    if (input->row) return 1;
    return stat(input->audio, &status) == 0 && S_ISREG(status.st_mode) ? (double)status.st_size : 0;
}

RunProgress run_progress_begin(const Plan *plan)
{
    RunProgress progress = {
        .plan = plan, .bar = progress_bar_create(), .start_time = seconds_now()};
    for (size_t i = 0; progress.bar.enabled && i < plan->inputs->count; i++) {
        if (plan_wants_input(plan, i)) progress.total_weight += weight_of(&plan->inputs->items[i]);
    }
    return progress;
}

void run_progress_advance(RunProgress *progress, const Task *task)
{
    progress->audio_seconds += task->seconds;
    if (progress->bar.enabled) progress->ended_weight += weight_of(task->input);
}

void run_progress_note_left_out(RunProgress *progress, const Task *task)
{
    enum { MOST_NAMED = 50 };
    const LeftOutNote *note = &task->left_out;
    progress->left_out_seconds += note->seconds;
    if (!note->count || ++progress->with_left_out > MOST_NAMED) return;
    Buffer times = {0};
    size_t shown = note->count < COUNT_OF(note->first) ? note->count : COUNT_OF(note->first);
    for (size_t i = 0; i < shown; i++) {
        buffer_printf(&times, "%s%s-%s", i ? ", " : "",
                      clock_text(floor(note->first[i].start)).text,
                      clock_text(ceil(note->first[i].end)).text);
    }
    if (shown < note->count)
        buffer_printf(&times, " and %zu more, which -f json lists", note->count - shown);
    report_notice("%s: what may be speech was left out at %s",
                  task->input->row ? task->input->row->id : task->input->audio,
                  buffer_text(&times));
    buffer_free(&times);
}

void run_progress_show(RunProgress *progress, const Task *tasks)
{
    if (!progress_bar_due(&progress->bar)) return;
    double weight = progress->ended_weight, seconds = progress->audio_seconds;
    for (const Task *task = tasks; task; task = task->next) {
        if (!task->recording) continue;
        double position = asr_recording_position(task->recording),
               duration = asr_recording_duration(task->recording);
        if (duration > 0) weight += weight_of(task->input) * fmin(position / duration, 1);
        seconds += position;
    }
    char detail[96];
    size_t count = plan_work(progress->plan);
    if (count > 1) {
        snprintf(detail, sizeof detail, "%zu/%zu recordings",
                 progress->transcribed + progress->failed, count);
    } else {
        snprintf(detail, sizeof detail, "%s of audio", clock_text(seconds).text);
    }
    progress_bar_draw(&progress->bar, "transcribing",
                      progress->total_weight > 0 ? weight / progress->total_weight : NAN, detail);
}

void run_progress_finish(RunProgress *progress)
{
    progress_bar_clear(&progress->bar);
    const Inputs *inputs = progress->plan->inputs;
    size_t kept = progress->plan->kept,
           failed = progress->failed + inputs->faults + progress->plan->refused;
    if (inputs->count + inputs->faults <= 1 && !kept) return;

    fprintf(stderr, "asr: %zu transcribed", progress->transcribed);
    if (progress->transcribed) {
        fprintf(stderr, " (%s of audio in %s)", clock_text(progress->audio_seconds).text,
                clock_text(seconds_now() - progress->start_time).text);
    }
    if (progress->silent) fprintf(stderr, ", %zu of them without speech", progress->silent);
    if (progress->with_left_out) {
        fprintf(stderr, ", %zu with possible speech left out (%s in all)", progress->with_left_out,
                clock_text(ceil(progress->left_out_seconds)).text);
    }
    if (kept) fprintf(stderr, ", %zu already done (--force redoes them)", kept);
    if (failed) fprintf(stderr, ", %zu failed", failed);
    size_t left = plan_work(progress->plan) - progress->transcribed - progress->failed;
    if (left) fprintf(stderr, ", %zu left to do", left);
    fputc('\n', stderr);
}
