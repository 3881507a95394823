/* The thread that runs the recognisers. Every request's job is in it at once, and the scheduler
 * gives them turns, window by window. It is given samples and gives back segments, so that it never
 * waits for ffmpeg, a client or a document. Any thread may call these. */
#ifndef ASR_SERVER_ENGINE_H
#define ASR_SERVER_ENGINE_H

#include "server/server.h"
#include "server/speakers/known_speakers.h"

typedef struct Engine Engine;

typedef enum { ORDER_WAITING, ORDER_RUNNING, ORDER_DONE } OrderStage;
typedef enum { FLUSH_NONE, FLUSH_WAITING, FLUSH_RUNNING } FlushStage;

/* What to recognise. All of it is borrowed until the order is withdrawn. */
typedef struct {
    int model; /* its place among the engine's */
    const asr_options *options;
    double interval;            /* between the rounds of live text; 0 for a recording */
    const char *channels_path;  /* a WAV file whose channels are kept apart; else audio is fed */
    const char *channel_names;  /* optional, like the next */
    const KnownSpeakers *known; /* whose samples are WAV files */
} OrderWish;

/* It is the engine's from engine_submit until engine_withdraw. */
typedef struct Order {
    OrderWish wish;
    int news; /* a descriptor that can be read while engine_collect has something new */

    /* The caller may read these once the order is done: */
    Error failure;
    asr_transcript *transcript; /* the caller may take it; NULL only after a failure */
    char notice[256];           /* its jobs', or empty; this is there once it is running */

    OrderStage stage;
    FlushStage flush;
    char language[16];
    bool cancelled, audio_ended, job_ended;
    Buffer samples;
    const asr_segment *shown; /* the last that was collected */
    asr_recording *recording; /* or, for live text, only the next */
    asr_job *job;
    struct Order *next;
} Order;

typedef struct {
    OrderStage stage;
    bool has_room; /* for more samples */
    bool is_flushing;
    char language[16]; /* its code as of the last flush or the end, or empty */
} OrderNews;

/* Must not call the engine. */
typedef void SegmentSink(void *user, const asr_segment *segment);

/* Borrows the recognisers. */
Engine *engine_start(const ServedModel *models, int count, Error *error);

bool engine_submit(Engine *engine, Order *order, OrderWish wish, Fault *fault);

/* Adds mono samples at ASR_SAMPLE_RATE. Feed only while there is room, to keep memory bounded. */
void engine_feed(Engine *engine, Order *order, const float *samples, size_t count);
void engine_end_audio(Engine *engine, Order *order);

/* As asr_job_flush. Feed it nothing while it is flushing. */
void engine_flush(Engine *engine, Order *order);

/* Gives each new segment to `sink`, which may be NULL. */
OrderNews engine_collect(Engine *engine, Order *order, SegmentSink *sink, void *user);

/* Cancels the order unless it is done, which can take one step of a recogniser, and frees it. */
void engine_withdraw(Engine *engine, Order *order);

/* Finds what a job would be refused for, which can take one step too. */
bool engine_try(Engine *engine, OrderWish wish, Fault *fault);

/* Since the start, in seconds. */
typedef struct {
    double busy, recorded_audio, live_audio;
} ModelUsage;

ModelUsage engine_usage(Engine *engine, int model);

/* Fails once a recogniser has, after which so does every order. */
bool engine_check(Engine *engine, Error *error);

/* Withdraw every order first. Accepts NULL. */
void engine_stop(Engine *engine);

#endif
