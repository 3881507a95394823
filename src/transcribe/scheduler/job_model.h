/* A model as one job uses it. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_JOB_MODEL_H
#define ASR_TRANSCRIBE_SCHEDULER_JOB_MODEL_H

#include "decode/settings.h"

typedef struct JobModel {
    const Model *model;
    Settings settings;                   /* the job's, suited to the model */
    const ModelLanguage *given_language; /* or the model's own; NULL if it must be detected */
    LanguageChoice language_choice;
    const PhraseTree *phrases; /* set by its scheduler, like the next */
    const NgramModel *lm;
    PhraseTree own_phrases; /* with hotwords, which no other job shares */
    Buffer earlier;         /* int32_t: the prompt */
} JobModel;

/* Refuses settings that the model cannot take. `settings` is NULL for the defaults. Call
 * job_model_free even if this fails. */
bool job_model_init(JobModel *use, const Model *model, const Settings *settings, Error *error);
void job_model_free(JobModel *use);

#endif
