/* Validation by recognition, as users will run it. */
#ifndef ASR_TRAIN_HEARING_H
#define ASR_TRAIN_HEARING_H

#include "train/validation.h"
#include "transcribe/offline.h"

/* Fills in all but the losses. */
bool hear_validation(Offline *recognizer, const Manifest *rows, Validation *validation,
                     Error *error);

#endif
