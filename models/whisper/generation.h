/* What a Whisper's generation settings decide: its language and task, what it may not write, and
 * its alignment heads. */
#ifndef ASR_MODELS_WHISPER_GENERATION_H
#define ASR_MODELS_WHISPER_GENERATION_H

#include "models/whisper/config.h"

/* For a model whose shape and special tokens are known. A key that would change the text, and that
 * we do not follow, is refused by name. */
bool whisper_read_generation(Model *model, const char *folder, const WhisperConfigs *configs,
                             Error *error);

#endif
