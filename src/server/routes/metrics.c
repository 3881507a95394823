/* GET /metrics */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "server/reply.h"

static bool matches(const char *path)
{
    return strcmp(path, "/metrics") == 0;
}

static void write_one(Buffer *out, const char *name, const char *type, const char *help,
                      double value)
{
    metrics_declare(out, name, type, help);
    buffer_printf(out, "%s %.15g\n", name, value);
}

/* `labels` are any further ones, each after a comma. */
static void write_for_model(Buffer *out, const char *name, const char *model, const char *labels,
                            double value)
{
    buffer_printf(out, "%s{model=\"", name);
    for (; *model; model++)
        buffer_printf(out, "%s%c", *model == '"' || *model == '\\' ? "\\" : "", *model);
    buffer_printf(out, "\"%s} %.3f\n", labels, value);
}

static void write_models(Service *service, Buffer *out)
{
    static const char audio[] = "asr_audio_seconds_total", busy[] = "asr_busy_seconds_total";
    const ServerSettings *settings = &service->settings;
    metrics_declare(out, audio, "counter", "Audio that each model was given.");
    for (int i = 0; i < settings->model_count; i++) {
        ModelUsage usage = engine_usage(service->engine, i);
        const char *name = settings->models[i].name;
        write_for_model(out, audio, name, ",source=\"upload\"", usage.recorded_audio);
        write_for_model(out, audio, name, ",source=\"realtime\"", usage.live_audio);
    }
    metrics_declare(out, busy, "counter", "Time spent recognising, by one model at a time.");
    for (int i = 0; i < settings->model_count; i++)
        write_for_model(out, busy, settings->models[i].name, "",
                        engine_usage(service->engine, i).busy);
}

static void write_process(const Service *service, Buffer *out)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    write_one(out, "process_cpu_seconds_total", "counter", "CPU time, without ffmpeg's.",
              (double)used.tv_sec + (double)used.tv_nsec / 1e9);
    write_one(out, "process_start_time_seconds", "gauge", "When it began to listen, in Unix time.",
              (double)service->started);
    Buffer sizes = {0};
    const char *resident = file_read("/proc/self/statm", 1 << 10, &sizes, &(Error){0})
                               ? strchr(buffer_text(&sizes), ' ')
                               : NULL;
    if (resident) {
        write_one(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                  strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE));
    }
    buffer_free(&sizes);
}

static struct MHD_Response *answer(ServerExchange *exchange)
{
    Service *service = exchange->service;
    Buffer out = {0};
    metrics_write(&service->metrics, &out);
    write_one(&out, "asr_requests_in_progress", "gauge", "Recordings being uploaded or recognised.",
              service->places);
    write_one(&out, "asr_realtime_sessions", "gauge", "Open live sessions.", service->streams);
    write_models(service, &out);
    write_process(service, &out);
    struct MHD_Response *response =
        out.failed
            ? NULL
            : reply_bytes(exchange, "text/plain; version=0.0.4; charset=utf-8", out.data, out.size);
    buffer_free(&out);
    return response;
}

const Route metrics_route = {"GET", "metrics", .matches = matches, .answer = answer};
