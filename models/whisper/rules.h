/* How Whisper is prompted, and what it may say next. */
#ifndef ASR_MODELS_WHISPER_RULES_H
#define ASR_MODELS_WHISPER_RULES_H

#include "models/whisper/whisper.h"
#include "search/search.h"

/* The longest prompt, with earlier text and a closing no-timestamps token. */
enum { MAX_PROMPT_LENGTH = MAX_HYPOTHESIS_LENGTH + 4 };

typedef struct {
    int32_t tokens[MAX_PROMPT_LENGTH];
    int length;
    int start_at; /* where the start token is */
} Prompt;

/* The most tokens generated for one window; earlier text gets one less. */
int whisper_token_limit(const Whisper *model);

/* As much of the end of `earlier` as fits, then the start, language and task tokens. */
void whisper_prompt(const Whisper *model, const int32_t *earlier, size_t earlier_count,
                    int language, bool translate, Prompt *prompt);

/* Suppression and the timestamp rules. */
Filter whisper_filter(const Whisper *model);

#endif
