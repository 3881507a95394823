#include "server/service.h"

bool service_take_place(Service *service, Fault *fault)
{
    int most = service->settings.limits.requests;
    for (int taken = service->places; taken < most;) {
        if (atomic_compare_exchange_weak(&service->places, &taken, taken + 1)) return true;
    }
    return REFUSE(fault, FAULT_BUSY, NULL,
                  "the server is at its limit of %d requests at once; try again shortly", most);
}

bool service_need_engine(Service *service, Fault *fault)
{
    if (service->engine) return true;
    service->wants_recognizer = true;
    const Error *lack = service->lack_of_recognizer;
    return lack ? REFUSE(fault, FAULT_FILE, NULL, "%s", lack->message)
                : REFUSE(fault, FAULT_BUSY, NULL, "the model is being opened; try again shortly");
}
