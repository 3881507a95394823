/* Validation by recognition, as users will run it. */
#ifndef ASR_TRAIN_TASKS_HEARING_H
#define ASR_TRAIN_TASKS_HEARING_H

#include "train/report/validation.h"
#include "transcribe/scheduler/offline.h"

/* Like offline_transcribe, but each rank hears a share of the rows, and all get every text. */
bool hear_rows(Offline *recognizer, const Utterance *rows, size_t count, char **texts,
               Error *error);

/* Fills in all but the losses. */
bool hear_validation(Offline *recognizer, const Manifest *rows, Validation *validation,
                     Error *error);

#endif
