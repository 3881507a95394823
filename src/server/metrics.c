#include "server/metrics.h"

#include <inttypes.h>
#include <string.h>

static const double bounds[TIMING_BUCKETS] = {0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 900, 3600};

static const struct {
    const char *name, *help;
} timings[TIMING_COUNT] = {
    [TIMING_REQUEST] = {"asr_recognition_seconds", "From an upload's end to its whole text."},
    [TIMING_TURN] = {"asr_realtime_turn_seconds", "From a live turn's commit to its whole text."},
};

void metrics_count_answer(Metrics *metrics, const char *route, unsigned status)
{
    pthread_mutex_lock(&metrics->lock);
    for (size_t i = 0; i < MOST_TALLIES; i++) {
        const char *known = metrics->tallies[i].route;
        if (known && (strcmp(known, route) != 0 || metrics->tallies[i].status != status)) continue;
        metrics->tallies[i].route = route;
        metrics->tallies[i].status = status;
        metrics->tallies[i].count++;
        break;
    }
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_time(Metrics *metrics, Timing timing, double seconds)
{
    pthread_mutex_lock(&metrics->lock);
    for (size_t i = 0; i < TIMING_BUCKETS; i++)
        metrics->timings[timing].within[i] += seconds <= bounds[i];
    metrics->timings[timing].count++;
    metrics->timings[timing].sum += seconds;
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_declare(Buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_timing(const Metrics *metrics, Timing timing, Buffer *out)
{
    const char *name = timings[timing].name;
    uint64_t count = metrics->timings[timing].count;
    metrics_declare(out, name, "histogram", timings[timing].help);
    for (size_t i = 0; i < TIMING_BUCKETS; i++) {
        buffer_printf(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, bounds[i],
                      metrics->timings[timing].within[i]);
    }
    buffer_printf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_sum %.3f\n%s_count %" PRIu64 "\n",
                  name, count, name, metrics->timings[timing].sum, name, count);
}

void metrics_write(Metrics *metrics, Buffer *out)
{
    pthread_mutex_lock(&metrics->lock);
    metrics_declare(out, "asr_requests_total", "counter", "Answers, by route and HTTP status.");
    for (size_t i = 0; i < MOST_TALLIES && metrics->tallies[i].route; i++) {
        buffer_printf(out, "asr_requests_total{route=\"%s\",code=\"%u\"} %" PRIu64 "\n",
                      metrics->tallies[i].route, metrics->tallies[i].status,
                      metrics->tallies[i].count);
    }
    for (Timing timing = 0; timing < TIMING_COUNT; timing++) write_timing(metrics, timing, out);
    pthread_mutex_unlock(&metrics->lock);
}
