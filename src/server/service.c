#include "server/service.h"

#include <string.h>

const char *const model_aliases[] = {"whisper-1",
                                     "gpt-transcribe",
                                     "gpt-live-transcribe",
                                     "gpt-realtime-whisper",
                                     "gpt-4o-transcribe",
                                     "gpt-4o-transcribe-diarize",
                                     "gpt-4o-mini-transcribe",
                                     "gpt-4o-mini-transcribe-2025-12-15",
                                     NULL};

static bool take_one(atomic_int *count, int most, const char *what, Fault *fault)
{
    for (int taken = *count; taken < most;) {
        if (atomic_compare_exchange_weak(count, &taken, taken + 1)) return true;
    }
    return REFUSE(fault, FAULT_BUSY, NULL,
                  "the server is at its limit of %d %s at once; try again shortly", most, what);
}

bool service_take_place(Service *service, Fault *fault)
{
    return take_one(&service->places, service->settings.limits.requests, "requests", fault);
}

bool service_take_stream(Service *service, Fault *fault)
{
    return take_one(&service->streams, service->settings.limits.streams, "live sessions", fault);
}

int service_find_model(const Service *service, const char *name)
{
    for (int i = 0; i < service->settings.model_count; i++) {
        if (strcmp(name, service->settings.models[i].name) == 0) return i;
    }
    for (const char *const *alias = model_aliases; *alias; alias++) {
        if (strcmp(name, *alias) == 0) return 0;
    }
    return -1;
}

void service_refuse_model(const Service *service, const char *name, FaultKind kind, Fault *fault)
{
    Buffer names = {0};
    for (int i = 0; i < service->settings.model_count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", service->settings.models[i].name);
    (void)REFUSE(fault, kind, "model", "%.100s: no such model; this server has %s", name,
                 buffer_text(&names));
    buffer_free(&names);
}

bool service_choose_model(const Service *service, const char *name, int *model, Error *warning,
                          Fault *fault)
{
    *warning->message = '\0';
    *model = name && *name ? service_find_model(service, name) : 0;
    if (*model >= 0) return true;
    *model = 0;
    Fault refusal;
    service_refuse_model(service, name, FAULT_MODEL, &refusal);
    if (service->settings.lists_models) *fault = refusal;
    *warning = refusal.error;
    return !service->settings.lists_models;
}

bool service_need_engine(Service *service, Fault *fault)
{
    if (service->engine) return true;
    service->wants_recognizer = true;
    const Error *lack = service->lack_of_recognizer;
    return lack ? REFUSE(fault, FAULT_FILE, NULL, "%s", lack->message)
                : REFUSE(fault, FAULT_BUSY, NULL, "the model is being opened; try again shortly");
}
