/* What training from scratch and fine-tuning are both asked for. */
#ifndef ASR_TRAIN_TASKS_REQUEST_H
#define ASR_TRAIN_TASKS_REQUEST_H

#include <sys/param.h>

#include "base/cores.h"
#include "decode/settings.h"

typedef struct {
    char *train, *out;
    char *valid;    /* NULL to hold out a part of `train` */
    char *init;     /* a model to start from, or NULL */
    char *language; /* NULL for that of the rows */
    int task;       /* a translation is learned from the column of that name */
    bool skip_bad_rows;
    int threads; /* 0 for every core */
    int device;
} TrainRequest;

static inline int request_threads(const TrainRequest *request)
{
    return request->threads ? MIN(request->threads, cores_available()) : cores_available();
}

static inline DeviceChoice request_device(const TrainRequest *request, const char *remedy)
{
    return (DeviceChoice){request->device, request_threads(request), .remedy = remedy};
}

static inline const char *request_task(const TrainRequest *request)
{
    return request->task == TASK_TRANSLATE ? "translate" : "transcribe";
}

#endif
