/* The thread that runs the recogniser. Every request's job is in it at once, and the scheduler
 * gives them turns, window by window. Any thread may call these. */
#ifndef ASR_SERVER_ENGINE_H
#define ASR_SERVER_ENGINE_H

#include "server/answer.h"

typedef struct Engine Engine;

typedef enum { ORDER_WAITING, ORDER_RUNNING, ORDER_DONE } OrderStage;

/* One recording to recognise. Start from the first four fields. It is the engine's from
 * engine_submit until engine_withdraw. */
typedef struct Order {
    const asr_options *options;
    const char *path;
    const char *name; /* stands for the path in messages */
    Answer answer;

    int news; /* a descriptor that can be read while engine_collect has something new */
    OrderStage stage;
    bool cancelled;
    char notice[256]; /* its job's, or empty; it does not change once the order is running */
    Fault fault;
    asr_job *job;
    struct Order *next;
} Order;

/* Refuses recordings of more than `longest_seconds`. */
Engine *engine_start(asr_recognizer *recognizer, int longest_seconds, Error *error);

bool engine_submit(Engine *engine, Order *order, Fault *fault);

/* Moves what is ready of the answer to the end of `out`. If the order failed, it is done, and
 * `fault` is set. One that is running has a recording that could be opened. */
OrderStage engine_collect(Engine *engine, Order *order, Buffer *out, Fault *fault);

/* Cancels the order unless it is done, which can take one step of the recogniser. */
void engine_withdraw(Engine *engine, Order *order);

/* Fails once the recogniser has, after which so does every order. */
bool engine_check(Engine *engine, Error *error);

/* Withdraw every order first. Accepts NULL. */
void engine_stop(Engine *engine);

#endif
