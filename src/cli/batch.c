#include "cli/batch.h"

#include <stdlib.h>

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/tally.h"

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
    Tally tally;
    int status;
    bool stopped;
} Batch;

static void report(Batch *batch, const Error *error)
{
    progress_bar_clear(&batch->tally.bar);
    report_error(error);
    batch->status = EXIT_FAILURE;
}

static void stop(Batch *batch, const Error *error)
{
    if (error->status != ASR_ERROR_CANCELLED && !batch->stopped) report(batch, error);
    if (error->status == ASR_ERROR_USAGE) batch->status = EXIT_USAGE;
    batch->stopped = true;
}

static bool is_working(const Batch *batch)
{
    return !batch->stopped && !interrupt_requested();
}

/* `fault` is NULL if the job ran to its end. */
static void end_task(Batch *batch, Task *task, Error *fault)
{
    if (fault) {
        task_locate(task, fault);
        report(batch, fault);
        batch->tally.failed++;
    }
    /* Every row of a manifest gets its row of output. */
    task_end(task, fault, batch->shared && task->input->row);
    tally_advance(&batch->tally, task);
}

static bool has_room(const Batch *batch)
{
    if (!batch->tasks) return true;
    if (batch->open_jobs >= MAX_OPEN_JOBS || !asr_recognizer_wants_job(batch->recognizer)) {
        return false;
    }
    size_t count = 0, bytes = 0;
    for (const Task *task = batch->tasks; task; task = task->next) {
        count++;
        bytes += task->parts[0].transcript.out.size;
    }
    return count < MAX_TASKS && bytes < MAX_WAITING_BYTES;
}

static bool has_more_inputs(Batch *batch)
{
    size_t count = batch->plan->inputs->count;
    while (batch->next_input < count && !batch->plan->wanted[batch->next_input])
        batch->next_input++;
    return batch->next_input < count;
}

static void start_next(Batch *batch)
{
    Error error;
    Task *task = task_create(batch->plan, batch->next_input++, &error);
    if (!task) {
        stop(batch, &error);
        return;
    }
    Task **last = &batch->tasks;
    while (*last) last = &(*last)->next;
    *last = task;
    if (task_submit(task, batch->recognizer, batch->options, &error)) {
        batch->open_jobs++;
    } else if (interrupt_requested()) {
        task_end(task, &error, false);
    } else if (error.status == ASR_ERROR_USAGE && !task->input->row) {
        /* The options do not suit the model, so every input would fail alike. */
        stop(batch, &error);
        task_end(task, &error, false);
    } else {
        end_task(batch, task, &error);
    }
}

static void collect(Batch *batch, Task *task)
{
    bool running = asr_job_running(task->job);
    task_poll(task);
    /* A signal also reaches whatever feeds a pipe, whose early end may look like a proper one. */
    if (running || interrupt_requested()) return;
    Error fault;
    batch->open_jobs--;
    end_task(batch, task, asr_job_status(task->job, &fault) == ASR_OK ? NULL : &fault);
}

static void deliver_to_files(Batch *batch, Task *task)
{
    for (size_t i = 0; i < task->count; i++) {
        Transcript *transcript = &task->parts[i].transcript;
        Output *output = &task->parts[i].output;
        Error error;
        if (!output->path) {
            buffer_truncate(&transcript->out, 0);
        } else if (!transcript_check(transcript, &error) ||
                   !output_write(output, &transcript->out, &error) ||
                   (!task->job && !output_close(output, task->complete, &error))) {
            (output->exhausted ? stop : report)(batch, &error);
            output_free(output);
            task->unwritten = true;
        }
    }
}

static void deliver_to_shared(Batch *batch, Task *task)
{
    Transcript *transcript = &task->parts[0].transcript;
    if (transcript->out.size && batch->shared->is_terminal) progress_bar_clear(&batch->tally.bar);
    Error error;
    if (!batch->shared_failed && (!transcript_check(transcript, &error) ||
                                  !output_write(batch->shared, &transcript->out, &error))) {
        stop(batch, &error);
        batch->shared_failed = true;
    }
    task->unwritten = batch->shared_failed;
}

/* Writes what may be written, and lets go of the tasks that have nothing more to give. */
static void deliver(Batch *batch)
{
    for (Task **link = &batch->tasks; *link;) {
        Task *task = *link;
        (batch->shared ? deliver_to_shared : deliver_to_files)(batch, task);
        if (task->job) {
            if (batch->shared) return;
            link = &task->next;
            continue;
        }
        if (task->complete && !task->unwritten) batch->tally.transcribed++;
        if (task->complete && task->unwritten && !batch->stopped) batch->tally.failed++;
        *link = task->next;
        task_free(task);
    }
}

static void work(Batch *batch)
{
    while (is_working(batch) && (has_more_inputs(batch) || batch->tasks)) {
        while (is_working(batch) && has_more_inputs(batch) && has_room(batch)) start_next(batch);
        tally_show(&batch->tally, batch->tasks);
        Error error;
        if (batch->open_jobs && is_working(batch) &&
            asr_recognizer_step(batch->recognizer, &error) != ASR_OK) {
            stop(batch, &error);
        }
        for (Task *task = batch->tasks; task; task = task->next) {
            if (task->job) collect(batch, task);
        }
        deliver(batch);
    }
}

/* Keeps what the jobs that are still open have finished. */
static void abandon_jobs(Batch *batch)
{
    Error fault;
    error_set(&fault, ASR_ERROR_CANCELLED, "interrupted");
    for (Task *task = batch->tasks; task; task = task->next) {
        if (task->job) task_end(task, &fault, false);
    }
    deliver(batch);
}

static void write_header(Batch *batch)
{
    Buffer header = {0};
    buffer_append_text(&header, ROWS_HEADER);
    Error error;
    if (!buffer_check(&header, &error) || !output_write(batch->shared, &header, &error)) {
        stop(batch, &error);
        batch->shared_failed = true;
    }
    buffer_free(&header);
}

/* A manifest's output is complete once every row has had its turn, since failed rows are in it. */
static void close_shared(Batch *batch, bool reached_end)
{
    bool complete = reached_end && (batch->plan->inputs->from_manifest || !batch->status);
    Error error;
    if (!batch->shared_failed && !output_close(batch->shared, complete, &error)) {
        report(batch, &error);
    }
}

int batch_run(const Plan *plan, asr_recognizer *recognizer, const JobOptions *options,
              Output *shared)
{
    Batch batch = {plan,
                   recognizer,
                   options,
                   shared,
                   .tally = tally_begin(plan),
                   .status = plan->inputs->faults ? EXIT_FAILURE : EXIT_SUCCESS};
    if (plan->destination->formats[0] == &format_row) write_header(&batch);
    work(&batch);
    bool reached_end = is_working(&batch);
    abandon_jobs(&batch);
    if (shared) close_shared(&batch, reached_end);
    tally_finish(&batch.tally);
    if (reached_end || !interrupt_requested()) return batch.status;
    bool to_files = !shared || !shared->is_stream;
    fprintf(stderr, "asr: interrupted%s\n",
            to_files ? "; any unfinished text is in a " PARTIAL_SUFFIX " file" : "");
    return EXIT_INTERRUPTED;
}
