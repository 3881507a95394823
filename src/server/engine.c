#include "server/engine.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/clock.h"

/* A window's worth may wait for a recording. Live audio waits where turns can still be found in it.
 */
enum { RECORDED_BACKLOG = 32 * ASR_SAMPLE_RATE, LIVE_BACKLOG = 4 * ASR_SAMPLE_RATE };

/* A model with live text to write gets so many times the time of one without. */
enum { LIVE_WEIGHT = 8 };

typedef struct {
    asr_recognizer *recognizer;
    ModelUsage usage;
    double turn; /* its weighted time: the busy model that has had the least goes next */
    bool has_work, has_live_work;
} EngineModel;

/* The lock guards the engine and its orders. The thread lets go of it for whatever is slow, and it
 * alone touches jobs and takes orders out of the list. */
struct Engine {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t work_came, order_left;
    Order *orders;
    bool was_woken, stopping;
    Error failure;
    double turn; /* of the last step, so that an idle model saves none up */
    int model_count;
    EngineModel models[];
};

/* ---- An order, on the engine's thread ---- */

static bool submit_job(asr_recognizer *recognizer, Order *order, Error *error)
{
    const OrderWish *wish = &order->wish;
    if (wish->interval)
        return !asr_job_submit_live(recognizer, wish->options, wish->interval, &order->job, error);
    if (wish->channels_path) {
        return !asr_recording_submit_channels(recognizer, wish->options, wish->channels_path,
                                              wish->channel_names, &order->recording, error);
    }
    if (asr_recording_submit(recognizer, wish->options, NULL, &order->recording, error))
        return false;
    order->job = asr_recording_job(order->recording, 0);
    for (int i = 0; wish->known && i < wish->known->names; i++) {
        const KnownSpeaker *speaker = &wish->known->items[i];
        if (asr_job_add_voice(order->job, speaker->name, speaker->sample.path, error)) return false;
    }
    return true;
}

static bool open_order(Engine *engine, Order *order)
{
    Error *error = &order->failure;
    pthread_mutex_unlock(&engine->lock);
    bool ok = submit_job(engine->models[order->wish.model].recognizer, order, error);
    pthread_mutex_lock(&engine->lock);
    if (!ok) return false;
    int channels = order->recording ? asr_recording_channels(order->recording) : 0;
    for (int i = 0; i < channels; i++) {
        const char *notice = asr_job_notice(asr_recording_job(order->recording, i));
        if (notice) snprintf(order->notice, sizeof order->notice, "%s", notice);
    }
    if (asr_transcript_create(channels, &order->transcript, error)) return false;
    order->stage = ORDER_RUNNING;
    eventfd_write(order->news, 1);
    return true;
}

static bool push_samples(Engine *engine, Order *order)
{
    Buffer samples = order->samples;
    size_t count = samples.size / sizeof(float);
    order->samples = (Buffer){0};
    eventfd_write(order->news, 1);
    pthread_mutex_unlock(&engine->lock);
    bool ok = buffer_check(&samples, &order->failure) &&
              !asr_job_push(order->job, (const float *)samples.data, count, &order->failure);
    buffer_free(&samples);
    pthread_mutex_lock(&engine->lock);
    ModelUsage *usage = &engine->models[order->wish.model].usage;
    *(order->wish.interval ? &usage->live_audio : &usage->recorded_audio) +=
        (double)count / ASR_SAMPLE_RATE;
    return ok;
}

static bool has_samples(const Order *order)
{
    return order->samples.size || order->samples.failed;
}

static bool feed_job(Engine *engine, Order *order)
{
    if (!order->job || order->job_ended) return true;
    if (has_samples(order) && asr_job_wants_audio(order->job) && !push_samples(engine, order))
        return false;
    if (order->flush == FLUSH_WAITING && !has_samples(order)) {
        order->flush = FLUSH_RUNNING;
        return !asr_job_flush(order->job, &order->failure);
    }
    order->job_ended = order->audio_ended && !has_samples(order);
    return !order->job_ended || !asr_job_end_audio(order->job, &order->failure);
}

static bool gather_segments(Order *order)
{
    for (const asr_segment *segment;
         (segment = order->recording ? asr_recording_poll(order->recording)
                                     : asr_job_poll(order->job));) {
        if (asr_transcript_add(order->transcript, segment, &order->failure)) return false;
        eventfd_write(order->news, 1);
    }
    return true;
}

static void note_language(Order *order)
{
    const char *language = order->job ? asr_job_language(order->job) : NULL;
    if (language) snprintf(order->language, sizeof order->language, "%s", language);
}

static void conclude(EngineModel *model, Order *order)
{
    Error *error = &order->failure;
    note_language(order);
    if (!order->recording) {
        asr_job_status(order->job, error);
    } else if (!asr_recording_status(order->recording, error)) {
        asr_transcript_end(order->transcript, asr_recording_summary(order->recording), NULL, error);
        model->usage.recorded_audio +=
            asr_recording_duration(order->recording) * asr_recording_channels(order->recording);
    }
}

/* False once the order needs nothing more. */
static bool attend(Engine *engine, Order *order)
{
    if (order->cancelled) return false;
    if (engine->failure.status) {
        /* Whatever its status, the request is not to blame. */
        error_set(&order->failure, ASR_ERROR_DEVICE, "%s", engine->failure.message);
        return false;
    }
    if ((order->stage == ORDER_WAITING && !open_order(engine, order)) || !feed_job(engine, order) ||
        !gather_segments(order))
        return false;
    EngineModel *model = &engine->models[order->wish.model];
    if (order->recording ? !asr_recording_running(order->recording)
                         : !asr_job_running(order->job)) {
        conclude(model, order);
        return false;
    }
    bool has_work = !order->job || !asr_job_wants_audio(order->job);
    if (order->flush == FLUSH_RUNNING && !has_work) {
        order->flush = FLUSH_NONE;
        note_language(order);
        eventfd_write(order->news, 1);
    }
    model->has_work |= has_work;
    model->has_live_work |= has_work && order->wish.interval;
    return true;
}

/* ---- The thread ---- */

/* Newcomers beyond `count` wait for the next round, so that a flood cannot keep steps from being
 * taken. */
static void attend_all(Engine *engine)
{
    size_t count = 0;
    for (const Order *order = engine->orders; order; order = order->next) count++;
    for (int i = 0; i < engine->model_count; i++)
        engine->models[i].has_work = engine->models[i].has_live_work = false;
    for (Order **link = &engine->orders; *link && count; count--) {
        Order *order = *link;
        if (attend(engine, order)) {
            link = &order->next;
            continue;
        }
        if (!order->recording) asr_job_free(order->job);
        asr_recording_free(order->recording);
        *link = order->next;
        order->stage = ORDER_DONE;
        eventfd_write(order->news, 1);
        pthread_cond_broadcast(&engine->order_left);
    }
}

/* Each recogniser uses every core, so they take turns. NULL if none has work. */
static EngineModel *choose_model(Engine *engine)
{
    EngineModel *chosen = NULL;
    for (EngineModel *model = engine->models; model < engine->models + engine->model_count;
         model++) {
        model->turn = fmax(model->turn, engine->turn);
        if (model->has_work && (!chosen || model->turn < chosen->turn)) chosen = model;
    }
    return chosen;
}

static void step(Engine *engine, EngineModel *model)
{
    Error error;
    pthread_mutex_unlock(&engine->lock);
    double start = clock_seconds();
    asr_status status = asr_recognizer_step(model->recognizer, &error);
    double seconds = clock_seconds() - start;
    pthread_mutex_lock(&engine->lock);
    if (status != ASR_OK) engine->failure = error;
    model->usage.busy += seconds;
    engine->turn = model->turn;
    model->turn += model->has_live_work ? seconds / LIVE_WEIGHT : seconds;
}

static void *run(void *user)
{
    Engine *engine = user;
    pthread_mutex_lock(&engine->lock);
    while (!engine->stopping) {
        engine->was_woken = false;
        attend_all(engine);
        EngineModel *model = choose_model(engine);
        if (model) {
            step(engine, model);
        } else if (!engine->was_woken) {
            pthread_cond_wait(&engine->work_came, &engine->lock);
        }
    }
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

/* ---- Any thread ---- */

static void wake(Engine *engine)
{
    engine->was_woken = true;
    pthread_cond_signal(&engine->work_came);
}

static void destroy(Engine *engine)
{
    pthread_cond_destroy(&engine->work_came);
    pthread_cond_destroy(&engine->order_left);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

Engine *engine_start(const ServedModel *models, int count, Error *error)
{
    Engine *engine = allocate(1, sizeof *engine + (size_t)count * sizeof(EngineModel), error);
    if (!engine) return NULL;
    engine->model_count = count;
    for (int i = 0; i < count; i++) engine->models[i].recognizer = models[i].recognizer;
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->work_came, NULL);
    pthread_cond_init(&engine->order_left, NULL);
    int failure = pthread_create(&engine->thread, NULL, run, engine);
    if (!failure) return engine;
    destroy(engine);
    errno = failure;
    error_set_errno(error, "threads", "start one");
    return NULL;
}

bool engine_submit(Engine *engine, Order *order, OrderWish wish, Fault *fault)
{
    *order = (Order){wish, .news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (order->news < 0) return REFUSE(fault, FAULT_SERVER, NULL, "cannot queue a request: %m");
    pthread_mutex_lock(&engine->lock);
    Order **link = &engine->orders;
    while (*link) link = &(*link)->next;
    *link = order;
    wake(engine);
    pthread_mutex_unlock(&engine->lock);
    return true;
}

void engine_feed(Engine *engine, Order *order, const float *samples, size_t count)
{
    if (!count) return;
    pthread_mutex_lock(&engine->lock);
    buffer_append(&order->samples, samples, count * sizeof *samples);
    wake(engine);
    pthread_mutex_unlock(&engine->lock);
}

void engine_end_audio(Engine *engine, Order *order)
{
    pthread_mutex_lock(&engine->lock);
    order->audio_ended = true;
    wake(engine);
    pthread_mutex_unlock(&engine->lock);
}

void engine_flush(Engine *engine, Order *order)
{
    pthread_mutex_lock(&engine->lock);
    order->flush = FLUSH_WAITING;
    wake(engine);
    pthread_mutex_unlock(&engine->lock);
}

OrderNews engine_collect(Engine *engine, Order *order, SegmentSink *sink, void *user)
{
    pthread_mutex_lock(&engine->lock);
    eventfd_read(order->news, &(eventfd_t){0});
    for (const asr_segment *next;
         sink && order->transcript && (next = asr_transcript_next(order->transcript, order->shown));
         order->shown = next)
        sink(user, next);
    size_t most = order->wish.interval ? LIVE_BACKLOG : RECORDED_BACKLOG;
    OrderNews news = {order->stage, order->samples.size < most * sizeof(float),
                      .is_flushing = order->flush != FLUSH_NONE};
    memcpy(news.language, order->language, sizeof news.language);
    pthread_mutex_unlock(&engine->lock);
    return news;
}

void engine_withdraw(Engine *engine, Order *order)
{
    pthread_mutex_lock(&engine->lock);
    order->cancelled = true;
    wake(engine);
    while (order->stage != ORDER_DONE) pthread_cond_wait(&engine->order_left, &engine->lock);
    pthread_mutex_unlock(&engine->lock);
    close(order->news);
    buffer_free(&order->samples);
    asr_transcript_free(order->transcript);
    order->transcript = NULL;
}

bool engine_try(Engine *engine, OrderWish wish, Fault *fault)
{
    Order order;
    if (!engine_submit(engine, &order, wish, fault)) return false;
    engine_end_audio(engine, &order);
    while (engine_collect(engine, &order, NULL, NULL).stage == ORDER_WAITING)
        poll(&(struct pollfd){order.news, POLLIN, 0}, 1, -1);
    engine_withdraw(engine, &order);
    if (!order.failure.status) return true;
    fault->error = order.failure;
    return BLAME_OPTION(fault, NULL);
}

ModelUsage engine_usage(Engine *engine, int model)
{
    pthread_mutex_lock(&engine->lock);
    ModelUsage usage = engine->models[model].usage;
    pthread_mutex_unlock(&engine->lock);
    return usage;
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
    wake(engine);
    pthread_mutex_unlock(&engine->lock);
    pthread_join(engine->thread, NULL);
    destroy(engine);
}
