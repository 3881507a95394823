/* Validation by recognition, as users will run it. */
#ifndef ASR_TRAIN_TASKS_DECODING_H
#define ASR_TRAIN_TASKS_DECODING_H

#include "train/tasks/wer.h"
#include "transcribe/scheduler/offline.h"

/* Like offline_transcribe, but each rank hears a share of the rows, and all get every text. */
bool decode_rows(Offline *recognizer, const Utterance *rows, size_t count, char **texts,
                 Error *error);

/* Fills in all but the losses. */
bool decode_validation(Offline *recognizer, const Manifest *rows, Validation *validation,
                       Error *error);

#endif
