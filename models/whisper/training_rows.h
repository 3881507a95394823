/* A window's text as Whisper is trained on it: a prompt, the task, the text and its timestamps. */
#ifndef ASR_MODELS_WHISPER_TRAINING_ROWS_H
#define ASR_MODELS_WHISPER_TRAINING_ROWS_H

#include "decode/finetuning.h"

/* The start, language and task tokens, and three timestamps. */
enum { WHISPER_SPECIAL_ROWS = 6 };

void whisper_make_rows(const Model *model, const WindowText *text, DecoderRows *rows);
void whisper_spell_token(const Model *model, int32_t token, Buffer *out);

#endif
