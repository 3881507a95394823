/* Whisper's language tokens, which a fine-tuning may have added to, renamed or moved. */
#ifndef ASR_MODELS_WHISPER_LANGUAGES_H
#define ASR_MODELS_WHISPER_LANGUAGES_H

#include "decode/model.h"

enum { WHISPER_LANGUAGE_COUNT = 100 };

/* In the order of their tokens. Models before large-v3 lack the last. */
extern const char whisper_language_codes[WHISPER_LANGUAGE_COUNT][4];

/* How many tokens lie in the usual place for languages, in a model that has its special tokens. */
int whisper_usual_languages(const Model *model);

/* `listed` is lang_to_id, or NULL. */
bool whisper_read_languages(Model *model, json_t *listed, Error *error);

#endif
