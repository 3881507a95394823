#include "server/engine.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The lock guards the engine and its orders. The thread lets go of it for whatever is slow, and it
 * alone takes orders out of the list. */
struct Engine {
    asr_recognizer *recognizer;
    int longest_seconds;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t order_came, order_left;
    Order *orders;
    bool stopping;
    Error failure;
};

/* Classifies the library's error, in which the client's name for the file replaces the path. */
static bool blame_job(Order *order, const Error *cause)
{
    Fault *fault = &order->fault;
    fault->error = *cause;
    if (cause->status == ASR_ERROR_USAGE) return BLAME(fault, FAULT_REQUEST, NULL);
    if (cause->status != ASR_ERROR_FORMAT) return BLAME(fault, FAULT_SERVER, NULL);
    size_t length = strlen(order->path);
    if (strncmp(cause->message, order->path, length) == 0)
        error_set(&fault->error, cause->status, "%.200s%s", order->name, cause->message + length);
    return BLAME(fault, FAULT_AUDIO, "file");
}

/* The paths mean nothing to the client. */
static bool add_voices(Order *order, Fault *fault)
{
    const KnownSpeakers *known = order->answer.known;
    for (int i = 0; i < known->names; i++) {
        const KnownSpeaker *speaker = &known->items[i];
        Error cause;
        if (asr_job_add_voice(order->job, speaker->name, speaker->path, &cause) == ASR_OK) continue;
        size_t length = strlen(speaker->path);
        fault->error = cause;
        if (strncmp(cause.message, speaker->path, length) != 0)
            return BLAME(fault, FAULT_SERVER, NULL);
        return REFUSE(fault, FAULT_REQUEST, KNOWN_REFERENCES, "known speaker %d%s", i + 1,
                      cause.message + length);
    }
    return true;
}

static bool open_job(Engine *engine, Order *order)
{
    Error error;
    pthread_mutex_unlock(&engine->lock);
    asr_status status =
        asr_job_submit_file(engine->recognizer, order->options, order->path, &order->job, &error);
    Fault of_voices = {0};
    bool has_voices = status != ASR_OK || add_voices(order, &of_voices);
    pthread_mutex_lock(&engine->lock);
    if (!has_voices) {
        order->fault = of_voices;
        return false;
    }
    const char *notice = status == ASR_OK ? asr_job_notice(order->job) : NULL;
    if (notice) snprintf(order->notice, sizeof order->notice, "%s", notice);
    return status == ASR_OK || blame_job(order, &error);
}

/* Again after every step, since a header may claim too little or nothing. */
static bool check_duration(const Engine *engine, Order *order)
{
    return asr_job_duration(order->job) <= engine->longest_seconds ||
           REFUSE(&order->fault, FAULT_DURATION, "file",
                  "%.200s: longer than this server's limit of %d s", order->name,
                  engine->longest_seconds);
}

static void end_answer(Order *order)
{
    const asr_job *job = order->job;
    TranscriptSummary summary = {asr_job_task(job), asr_job_language_name(job),
                                 .duration = asr_job_duration(job)};
    summary.turns = asr_job_turns(job, &summary.turn_count);
    summary.model = asr_job_model(job);
    summary.left_out = asr_job_left_out(job, &summary.left_out_count);
    /* OpenAI gives the language of the text, not of the speech. */
    if (strcmp(summary.task, "translate") == 0) summary.language = "english";
    Error error;
    if (asr_job_status(job, &error) != ASR_OK || !answer_end(&order->answer, &summary, &error))
        blame_job(order, &error);
}

/* False once the order needs nothing more. */
static bool attend(Engine *engine, Order *order)
{
    if (order->cancelled) return false;
    if (engine->failure.status) {
        order->fault.error = engine->failure;
        return BLAME(&order->fault, FAULT_SERVER, NULL);
    }
    bool has_news = order->stage == ORDER_WAITING;
    if ((!order->job && !open_job(engine, order)) || !check_duration(engine, order)) return false;
    order->stage = ORDER_RUNNING;
    for (const asr_segment *segment; (segment = asr_job_poll(order->job));) {
        answer_add(&order->answer, segment, asr_job_duration(order->job));
        has_news |= order->answer.shape.stream;
    }
    if (has_news) eventfd_write(order->news, 1);
    if (asr_job_running(order->job)) return true;
    end_answer(order);
    return false;
}

/* Newcomers beyond `count` wait for the next round, so that a flood cannot keep steps from being
 * taken. */
static void attend_all(Engine *engine)
{
    size_t count = 0;
    for (const Order *order = engine->orders; order; order = order->next) count++;
    for (Order **link = &engine->orders; *link && count; count--) {
        Order *order = *link;
        if (attend(engine, order)) {
            link = &order->next;
            continue;
        }
        asr_job_free(order->job);
        *link = order->next;
        order->stage = ORDER_DONE;
        eventfd_write(order->news, 1);
        pthread_cond_broadcast(&engine->order_left);
    }
}

static void step(Engine *engine)
{
    Error error;
    pthread_mutex_unlock(&engine->lock);
    asr_status status = asr_recognizer_step(engine->recognizer, &error);
    pthread_mutex_lock(&engine->lock);
    if (status != ASR_OK) engine->failure = error;
}

static void *run(void *user)
{
    Engine *engine = user;
    pthread_mutex_lock(&engine->lock);
    while (!engine->stopping) {
        attend_all(engine);
        if (!engine->orders) {
            pthread_cond_wait(&engine->order_came, &engine->lock);
        } else if (!engine->failure.status) {
            step(engine);
        }
    }
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

static void destroy(Engine *engine)
{
    pthread_cond_destroy(&engine->order_came);
    pthread_cond_destroy(&engine->order_left);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

Engine *engine_start(asr_recognizer *recognizer, int longest_seconds, Error *error)
{
    Engine *engine = allocate(1, sizeof *engine, error);
    if (!engine) return NULL;
    engine->recognizer = recognizer;
    engine->longest_seconds = longest_seconds;
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->order_came, NULL);
    pthread_cond_init(&engine->order_left, NULL);
    int failure = pthread_create(&engine->thread, NULL, run, engine);
    if (!failure) return engine;
    destroy(engine);
    errno = failure;
    error_set_errno(error, "threads", "start one");
    return NULL;
}

bool engine_submit(Engine *engine, Order *order, Fault *fault)
{
    order->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (order->news < 0) return REFUSE(fault, FAULT_SERVER, NULL, "cannot queue a request: %m");
    pthread_mutex_lock(&engine->lock);
    Order **link = &engine->orders;
    while (*link) link = &(*link)->next;
    *link = order;
    pthread_cond_signal(&engine->order_came);
    pthread_mutex_unlock(&engine->lock);
    return true;
}

OrderStage engine_collect(Engine *engine, Order *order, Buffer *out, Fault *fault)
{
    pthread_mutex_lock(&engine->lock);
    eventfd_read(order->news, &(eventfd_t){0});
    Buffer *ready = &order->answer.out;
    if (ready->size) buffer_append(out, ready->data, ready->size);
    buffer_truncate(ready, 0);
    OrderStage stage = order->stage;
    if (order->fault.kind) *fault = order->fault;
    pthread_mutex_unlock(&engine->lock);
    return stage;
}

void engine_withdraw(Engine *engine, Order *order)
{
    pthread_mutex_lock(&engine->lock);
    order->cancelled = true;
    while (order->stage != ORDER_DONE) pthread_cond_wait(&engine->order_left, &engine->lock);
    pthread_mutex_unlock(&engine->lock);
    close(order->news);
}

bool engine_check(Engine *engine, Error *error)
{
    pthread_mutex_lock(&engine->lock);
    bool ok = engine->failure.status == ASR_OK;
    if (!ok) *error = engine->failure;
    pthread_mutex_unlock(&engine->lock);
    return ok;
}

void engine_stop(Engine *engine)
{
    if (!engine) return;
    pthread_mutex_lock(&engine->lock);
    engine->stopping = true;
    pthread_cond_signal(&engine->order_came);
    pthread_mutex_unlock(&engine->lock);
    pthread_join(engine->thread, NULL);
    destroy(engine);
}
