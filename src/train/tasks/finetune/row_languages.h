/* Gives every row a language that the model has a token for. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_ROW_LANGUAGES_H
#define ASR_TRAIN_TASKS_FINETUNE_ROW_LANGUAGES_H

#include "data/corpus/corpus.h"
#include "decode/finetuning.h"
#include "train/loop/observer.h"
#include "transcribe/scheduler/offline.h"

/* Replaces each row's language with a code of the model's. `given` overrides the rows, and may be
 * NULL. A row with none takes the model's own, or else what `recognizer`, which runs that model,
 * detects in some of them. So does one code that the model has no token for. */
bool row_languages_settle(Corpus *corpus, const char *given, const Model *model,
                          Offline *recognizer, const Observer *observer, TunedLanguage *settled,
                          Error *error);

#endif
