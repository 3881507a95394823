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

/* `given` if it is not NULL, and else the row's own. NULL for none, and for auto. */
const char *row_language(const Utterance *row, const char *given);

/* The commonest in some rows, spread evenly, of the `lacking` that have no token. */
bool row_languages_detect(const Manifest *manifest, const char *given, size_t lacking,
                          const Model *model, Offline *recognizer, const ModelLanguage **token,
                          Error *error);

/* After row_languages_settle: if the Chinese texts show a script, adds it to their rows' codes, and
 * sets `script` as Model has it. */
bool row_languages_add_script(Corpus *corpus, const char **script, Error *error);

/* In place of those, for a model that is told no language. A row with none gets "". Marks those
 * that occur in `taught`, which may be NULL. */
bool row_languages_label(Corpus *corpus, const char *given, const Model *model, bool *taught,
                         Error *error);

#endif
