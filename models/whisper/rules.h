/* How Whisper is prompted, and what it may say next. These are parts of its Family. */
#ifndef ASR_MODELS_WHISPER_RULES_H
#define ASR_MODELS_WHISPER_RULES_H

#include "decode/model.h"

/* The same for any window. Earlier text gets one less. */
int whisper_token_limit(const Model *model, int frames);

/* As much of the end of `earlier` as fits, then the start, language and task tokens. */
void whisper_prompt(const Model *model, const int32_t *earlier, size_t earlier_count,
                    const ModelLanguage *language, bool translate, Prompt *prompt);

/* Suppression and the timestamp rules. */
void whisper_filter(const void *rules, const int32_t *tokens, int length, Bans *bans);

/* Suppression, with no timestamps and no empty text. */
void whisper_untimed_filter(const void *rules, const int32_t *tokens, int length, Bans *bans);

#endif
