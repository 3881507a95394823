#include "cli/run/ranks.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/process/interrupt.h"
#include "comm/comm.h"

enum { MOST_OPEN_TASKS = 16, LEADER_GRACE_SECONDS = 5 };

/* A message begins with its input. For a result this follows, and then each part's text. The ranks
 * run one build, so they agree on the layout. */
typedef struct {
    size_t input;
    Error fault;
    double seconds;
    bool silent;
    LeftOutNote left_out;
    size_t sizes[FORMAT_COUNT];
} Result;

void ranks_pause(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000 * 1000}, NULL);
}

void ranks_assign(int rank, size_t input)
{
    comm_send(rank, &input, sizeof input);
}

bool ranks_listen(News *news, Error *error)
{
    news->rank = comm_receive(&news->bytes);
    if (!buffer_check(&news->bytes, error)) return false;
    if (news->rank >= 0) memcpy(&news->input, news->bytes.data, sizeof news->input);
    return true;
}

bool ranks_take_result(const News *news, Task *task, Error *fault)
{
    Result result;
    memcpy(&result, news->bytes.data, sizeof result);
    const char *text = news->bytes.data + sizeof result;
    for (size_t i = 0; i < task->count; text += result.sizes[i++])
        buffer_append(&task->parts[i].text, text, result.sizes[i]);
    *fault = result.fault;
    task->away = false;
    task->seconds = result.seconds;
    task->silent = result.silent;
    task->left_out = result.left_out;
    task->damaged = fault->status == ASR_ERROR_FORMAT;
    task->complete = fault->status == ASR_OK;
    return task->complete;
}

/* ---- The other ranks ---- */

typedef struct {
    const Plan *plan;
    asr_recognizer *recognizer;
    const JobOptions *options;
    Task *tasks[MOST_OPEN_TASKS];
    size_t count;
    bool asking, dismissed;
    News news;
} Worker;

/* `fault` is NULL if all went well. Frees the task. */
static bool send_result(const Worker *worker, Task *task, Error *fault, Error *error)
{
    if (fault) task_locate(task, fault);
    task_end(task, fault, !worker->plan->destination->is_folder && task->input->row);
    Result result = {(size_t)(task->input - worker->plan->inputs->items), .seconds = task->seconds,
                     .silent = task->silent, .left_out = task->left_out};
    if (fault) result.fault = *fault;
    for (size_t i = 0; i < task->count; i++) result.sizes[i] = task->parts[i].text.size;
    Buffer message = {0};
    buffer_append(&message, &result, sizeof result);
    bool ok = true;
    for (size_t i = 0; ok && i < task->count; i++) {
        ok = buffer_check(&task->parts[i].text, error);
        buffer_append(&message, buffer_text(&task->parts[i].text), result.sizes[i]);
    }
    ok = ok && buffer_check(&message, error);
    if (ok) comm_send(0, message.data, message.size);
    buffer_free(&message);
    task_free(task);
    return ok;
}

static bool take_assignment(Worker *worker, Error *error)
{
    bool has_room = !worker->count || (worker->count < MOST_OPEN_TASKS &&
                                       asr_recognizer_wants_job(worker->recognizer));
    if (!worker->asking && !worker->dismissed && has_room) {
        ranks_assign(0, NO_INPUT);
        worker->asking = true;
    }
    if (!ranks_listen(&worker->news, error)) return false;
    if (worker->news.rank < 0) return true;
    worker->asking = false;
    worker->dismissed = worker->news.input == NO_INPUT;
    if (worker->dismissed) return true;
    Task *task = task_create(worker->plan, worker->news.input, worker->options, error);
    if (!task) return false;
    Error fault;
    if (!task_submit(task, worker->recognizer, &fault))
        return send_result(worker, task, &fault, error);
    worker->tasks[worker->count++] = task;
    return true;
}

static bool advance(Worker *worker, Error *error)
{
    if (asr_recognizer_step(worker->recognizer, error) != ASR_OK) return false;
    for (size_t i = worker->count; i-- > 0;) {
        Task *task = worker->tasks[i];
        bool running = asr_recording_running(task->recording);
        task_poll(task);
        if (running || interrupt_requested()) continue;
        worker->tasks[i] = worker->tasks[--worker->count];
        Error fault;
        if (!send_result(worker, task,
                         asr_recording_status(task->recording, &fault) ? &fault : NULL, error))
            return false;
    }
    return true;
}

int ranks_work(const Plan *plan, asr_recognizer *recognizer, const JobOptions *options)
{
    Worker worker = {plan, recognizer, .options = options};
    Error error;
    bool ok = true;
    while (ok && (!worker.dismissed || worker.count)) {
        ok = take_assignment(&worker, &error) && (!worker.count || advance(&worker, &error)) &&
             (!interrupt_requested() || FAIL(&error, ASR_ERROR_CANCELLED, "interrupted"));
        if (!worker.count && worker.asking) ranks_pause();
    }
    while (worker.count) task_free(worker.tasks[--worker.count]);
    buffer_free(&worker.news.bytes);
    if (ok) return EXIT_SUCCESS;
    /* An interrupted leader first keeps its unfinished text, and then ends every rank. */
    if (interrupt_requested()) sleep(LEADER_GRACE_SECONDS);
    fprintf(stderr, "asr: rank %d: %s\n", comm_rank(), error.message);
    comm_abort(EXIT_FAILURE);
    return EXIT_FAILURE;
}
