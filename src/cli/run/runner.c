#include "cli/run/runner.h"

#include <assert.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/process/interrupt.h"
#include "cli/run/progress.h"
#include "cli/run/ranks.h"
#include "comm/comm.h"

/* A shared output takes results in input order, so those that finish early wait for their turn.
 * At any of these limits no new input is started. */
enum { MAX_OPEN_JOBS = 64, MAX_TASKS = 1024, MAX_WAITING_BYTES = 16 << 20 };

typedef struct {
    const Plan *plan;
    asr_recognizer *recognizer;
    const JobOptions *options;
    Output *shared;
    bool shared_failed;
    size_t next_input;
    Task *tasks; /* in input order */
    size_t open_jobs;
    RunProgress progress;
    int status;
    bool stopped;
    bool could_go_on; /* a task has failed in a way that another run might not */
    News news;
    Buffer asking; /* of int: the ranks that wait for an input */
    int dismissed;
} Runner;

static void report(Runner *runner, const Error *error)
{
    progress_bar_clear(&runner->progress.bar);
    report_error(error);
    runner->status = EXIT_FAILURE;
}

static void stop(Runner *runner, const Error *error)
{
    if (error->status != ASR_ERROR_CANCELLED && !runner->stopped) report(runner, error);
    runner->stopped = true;
}

static bool is_working(const Runner *runner)
{
    return !runner->stopped && !interrupt_requested();
}

/* `fault` is NULL if the job ran to its end. */
static void end_task(Runner *runner, Task *task, Error *fault)
{
    if (fault) {
        task_locate(task, fault);
        report(runner, fault);
        runner->progress.failed++;
    }
    /* Every row of a manifest gets its row of output. */
    task_end(task, fault, runner->shared && task->input->row);
    run_progress_advance(&runner->progress, task);
}

static bool is_within_limits(const Runner *runner)
{
    size_t count = 0, bytes = 0;
    for (const Task *task = runner->tasks; task; task = task->next) {
        count++;
        bytes += task->parts[0].text.size;
    }
    return count < MAX_TASKS && bytes < MAX_WAITING_BYTES;
}

static bool has_room(const Runner *runner)
{
    if (!runner->tasks) return true;
    return runner->open_jobs < MAX_OPEN_JOBS &&
           (!runner->open_jobs || asr_recognizer_wants_job(runner->recognizer)) &&
           is_within_limits(runner);
}

static bool has_more_inputs(Runner *runner)
{
    size_t count = runner->plan->inputs->count;
    while (runner->next_input < count && !plan_wants_input(runner->plan, runner->next_input))
        runner->next_input++;
    return runner->next_input < count;
}

/* NULL if the run has had to stop. */
static Task *add_next(Runner *runner)
{
    Error error;
    Task *task = task_create(runner->plan, runner->next_input++, runner->options, &error);
    if (!task) stop(runner, &error);
    Task **last = &runner->tasks;
    while (*last) last = &(*last)->next;
    return *last = task;
}

static void take_result(Runner *runner)
{
    Task *task = runner->tasks;
    while (task && task->input != &runner->plan->inputs->items[runner->news.input])
        task = task->next;
    assert(task);
    Error fault;
    if (!ranks_take_result(&runner->news, task, &fault)) {
        report(runner, &fault);
        runner->progress.failed++;
    }
    run_progress_advance(&runner->progress, task);
}

static void serve_ranks(Runner *runner)
{
    Error error;
    News *news = &runner->news;
    bool ok = true;
    while ((ok = ranks_listen(news, &error)) && news->rank >= 0) {
        if (news->input == NO_INPUT) {
            buffer_append(&runner->asking, &news->rank, sizeof news->rank);
        } else {
            take_result(runner);
        }
    }
    if (!ok || !buffer_check(&runner->asking, &error)) stop(runner, &error);
    while (runner->asking.size && is_working(runner) &&
           (!has_more_inputs(runner) || is_within_limits(runner))) {
        size_t input = has_more_inputs(runner) ? runner->next_input : NO_INPUT;
        Task *task = input == NO_INPUT ? NULL : add_next(runner);
        if (task) task->away = true;
        runner->dismissed += input == NO_INPUT;
        ranks_assign(*(const int *)runner->asking.data, input);
        buffer_consume(&runner->asking, sizeof(int));
    }
}

static void start_next(Runner *runner)
{
    Error error;
    Task *task = add_next(runner);
    if (!task) return;
    if (task_submit(task, runner->recognizer, &error)) {
        runner->open_jobs += task_job_count(task);
    } else if (interrupt_requested()) {
        task_end(task, &error, false);
    } else {
        end_task(runner, task, &error);
    }
}

static void collect(Runner *runner, Task *task)
{
    bool running = asr_recording_running(task->recording);
    task_poll(task);
    /* A signal also reaches whatever feeds a pipe, whose early end may look like a proper one. */
    if (running || interrupt_requested()) return;
    Error fault;
    runner->open_jobs -= task_job_count(task);
    end_task(runner, task, asr_recording_status(task->recording, &fault) ? &fault : NULL);
}

static void deliver_to_files(Runner *runner, Task *task)
{
    for (size_t i = 0; i < task->count; i++) {
        Buffer *text = &task->parts[i].text;
        Output *output = &task->parts[i].output;
        Error error;
        if (!output->path) {
            buffer_truncate(text, 0);
        } else if (!buffer_check(text, &error) || !output_write(output, text, &error) ||
                   (!task->recording && !task->away &&
                    !output_close(output, task->complete, &error))) {
            (output->exhausted ? stop : report)(runner, &error);
            output_free(output);
            task->unwritten = true;
        }
    }
}

static void deliver_to_shared(Runner *runner, Task *task)
{
    Buffer *text = &task->parts[0].text;
    if (text->size && runner->shared->is_terminal) progress_bar_clear(&runner->progress.bar);
    Error error;
    if (!runner->shared_failed &&
        (!buffer_check(text, &error) || !output_write(runner->shared, text, &error))) {
        stop(runner, &error);
        runner->shared_failed = true;
    }
    task->unwritten = runner->shared_failed;
}

/* Writes what may be written, and lets go of the tasks that have nothing more to give. */
static void deliver(Runner *runner)
{
    for (Task **link = &runner->tasks; *link;) {
        Task *task = *link;
        (runner->shared ? deliver_to_shared : deliver_to_files)(runner, task);
        if (task->recording || task->away) {
            if (runner->shared) return;
            link = &task->next;
            continue;
        }
        if (task->complete && !task->unwritten) runner->progress.transcribed++;
        if (task->complete && task->unwritten && !runner->stopped) runner->progress.failed++;
        if (task->silent && !task->input->row && !task->left_out.count)
            report_notice("%s: no speech was found, so its transcript is empty",
                          task->input->audio);
        runner->progress.silent += task->silent;
        run_progress_note_left_out(&runner->progress, task);
        bool could_go_on = task->unwritten || !(task->complete || task->damaged);
        if (!could_go_on) journal_remove(&task->journal);
        runner->could_go_on |= could_go_on;
        *link = task->next;
        task_free(task);
    }
}

static void work(Runner *runner)
{
    while (is_working(runner) &&
           (has_more_inputs(runner) || runner->tasks || runner->dismissed < comm_size() - 1)) {
        serve_ranks(runner);
        while (is_working(runner) && has_more_inputs(runner) && has_room(runner))
            start_next(runner);
        run_progress_show(&runner->progress, runner->tasks);
        if (!runner->open_jobs && comm_size() > 1) ranks_pause();
        Error error;
        if (runner->open_jobs && is_working(runner) &&
            asr_recognizer_step(runner->recognizer, &error) != ASR_OK) {
            stop(runner, &error);
        }
        for (Task *task = runner->tasks; task; task = task->next) {
            if (task->recording) collect(runner, task);
        }
        deliver(runner);
    }
}

/* Keeps what the jobs that are still open have finished. */
static void abandon_jobs(Runner *runner)
{
    Error fault;
    error_set(&fault, ASR_ERROR_CANCELLED, "interrupted");
    for (Task *task = runner->tasks; task; task = task->next) {
        if (task->recording || task->away) task_end(task, &fault, false);
        task->away = false;
    }
    deliver(runner);
}

static void write_header(Runner *runner)
{
    Buffer header = {0};
    buffer_append_text(&header, ASR_ROWS_HEADER);
    Error error;
    if (!buffer_check(&header, &error) || !output_write(runner->shared, &header, &error)) {
        stop(runner, &error);
        runner->shared_failed = true;
    }
    buffer_free(&header);
}

/* A manifest's output is complete once every row has had its turn, if failed rows are in it. */
static void close_shared(Runner *runner, bool reached_end)
{
    const Plan *plan = runner->plan;
    bool has_every_row =
        plan->inputs->from_manifest && plan->destination->formats[0]->lists_failures;
    bool complete = reached_end && (has_every_row || !runner->status);
    Error error;
    if (runner->shared_failed) return;
    runner->shared->how.provenance.failures = runner->progress.failed;
    if (!output_close(runner->shared, complete, &error)) {
        report(runner, &error);
    } else if (runner->options->journal &&
               (!runner->shared->is_partial || (reached_end && !runner->could_go_on))) {
        journal_remove(runner->options->journal);
    }
}

int runner_run(const Plan *plan, asr_recognizer *recognizer, const JobOptions *options,
               Output *shared)
{
    Runner runner = {plan,
                     recognizer,
                     options,
                     shared,
                     .progress = run_progress_begin(plan),
                     .status = plan->inputs->faults || plan->refused ? EXIT_FAILURE : EXIT_SUCCESS};
    if (plan->destination->formats[0] == asr_format_rows()) write_header(&runner);
    work(&runner);
    bool reached_end = is_working(&runner);
    abandon_jobs(&runner);
    if (shared) close_shared(&runner, reached_end);
    run_progress_finish(&runner.progress);
    buffer_free(&runner.news.bytes);
    buffer_free(&runner.asking);
    if (reached_end) return runner.status;
    if (interrupt_requested()) {
        bool to_files = !shared || !shared->is_stream;
        fprintf(stderr, "asr: interrupted%s\n",
                to_files ? "; any unfinished text is in a " PARTIAL_SUFFIX
                           " file, and the same command goes on from there"
                         : "");
        runner.status = EXIT_INTERRUPTED;
    }
    comm_abort(runner.status);
    return runner.status;
}
