/* Finds a Whisper's tokenizer, and the ids of its special tokens. */
#ifndef ASR_MODELS_WHISPER_TOKENS_H
#define ASR_MODELS_WHISPER_TOKENS_H

#include "models/whisper/config.h"

/* Gives both to a model that has its network. A folder with no tokenizer borrows the first that
 * fits: its parent's, that of the model which config.json names, or a published Whisper's. */
bool whisper_read_tokens(Model *model, const char *folder, const WhisperConfigs *configs,
                         Progress progress, Error *error);

/* Appends the tokenizer.json of a folder that has one, or else its parts, for a model with so many
 * tokens. */
bool whisper_tokenizer_json(const char *folder, int vocabulary, Buffer *json, Error *error);

#endif
