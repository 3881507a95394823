/* Trains one of our own models, whose source is speech or text: from manifests and a configuration
 * to a model folder. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_RECOGNITION_H
#define ASR_TRAIN_TASKS_RECOGNITION_RECOGNITION_H

#include "train/loop/observer.h"
#include "train/tasks/recognition/config.h"
#include "train/tasks/request.h"

/* Resumes if `out` holds the same run. It is not touched until the request is known to be sound. */
bool train_recognizer(const TrainConfig *config, const TrainRequest *request,
                      const Observer *observer, Error *error);

#endif
