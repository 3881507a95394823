/* What a server counts, and Prometheus's text format. Any thread may call these. */
#ifndef ASR_SERVER_METRICS_H
#define ASR_SERVER_METRICS_H

#include <pthread.h>

#include "base/buffer.h"

typedef enum { TIMING_REQUEST, TIMING_TURN, TIMING_COUNT } Timing;

enum { TIMING_BUCKETS = 12, MOST_TALLIES = 256 };

/* Start from its lock. */
typedef struct {
    pthread_mutex_t lock;
    struct {
        const char *route;
        unsigned status;
        uint64_t count;
    } tallies[MOST_TALLIES];
    struct {
        uint64_t within[TIMING_BUCKETS], count;
        double sum;
    } timings[TIMING_COUNT];
} Metrics;

/* `route` is a lasting string, and never a client's. */
void metrics_count_answer(Metrics *metrics, const char *route, unsigned status);
void metrics_time(Metrics *metrics, Timing timing, double seconds);

void metrics_write(Metrics *metrics, Buffer *out);

/* The lines that go before a metric's values. */
void metrics_declare(Buffer *out, const char *name, const char *type, const char *help);

#endif
