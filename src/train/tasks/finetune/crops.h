/* Short pieces of a corpus, labelled by a model. A short context must be learned on short audio,
 * which many corpora lack, and on text in the model's own style. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_CROPS_H
#define ASR_TRAIN_TASKS_FINETUNE_CROPS_H

#include "base/progress.h"
#include "data/corpus/corpus.h"
#include "transcribe/scheduler/offline.h"

/* `crops` borrows strings from `whole`, and leaves out pieces with no text or over `rules`' limit
 * of tokens. Call corpus_free even if this fails. */
bool crops_make(Corpus *crops, const Corpus *whole, const CorpusRules *rules, Offline *labeller,
                Error *error);

#endif
