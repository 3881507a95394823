/* Validation by decoding, as users will run it. */
#ifndef ASR_TRAIN_TASKS_DECODING_H
#define ASR_TRAIN_TASKS_DECODING_H

#include "train/loop/measures.h"
#include "train/tasks/wer.h"
#include "transcribe/scheduler/offline.h"

/* Like offline_transcribe, but each rank decodes a share of the rows, and all get every text. */
bool decode_rows(Offline *recognizer, const Utterance *rows, size_t count, char **texts,
                 Error *error);

/* Replaces `result`, and gives the validation its WER as the figure. */
bool decode_validation(Offline *recognizer, const Manifest *rows, WerResult *result,
                       Validation *validation, Error *error);

#endif
