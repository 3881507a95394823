/* Whisper: a configuration of the Transformer, a tokenizer and its special tokens. Read-only once
 * open, so threads may share it. */
#ifndef ASR_MODELS_WHISPER_WHISPER_H
#define ASR_MODELS_WHISPER_WHISPER_H

#include "models/transformer.h"
#include "models/weights.h"
#include "text/tokenizer.h"

/* Text comes before `end`, the languages follow `start`, and timestamps come last. */
typedef struct {
    int32_t end, start, translate, transcribe, previous, no_speech, no_timestamps, first_time;
    int language_count;
} SpecialTokens;

typedef struct {
    Transformer network;
    Weights weights;
    bool quantized;
    Tokenizer *tokenizer;
    SpecialTokens tokens;
    bool multilingual;
    bool ignores_translate; /* set by whoever knows its name */
    int language;           /* its own, in whisper_languages, or -1 */
    int32_t *suppressed;
    int suppressed_count;
    bool *alignment_heads; /* [decoder layers][heads] */
} Whisper;

/* `model` must not move afterwards. Call whisper_close even if this fails. */
bool whisper_open(Whisper *model, const char *folder, bool quantized, Progress progress,
                  Error *error);
void whisper_close(Whisper *model);

/* The mel frames in one window. */
static inline int whisper_window_frames(const Whisper *model)
{
    return model->network.config.encoder.positions * STEM_STRIDE;
}

/* Appends the bytes of the text tokens among these, which may end inside a character. */
void whisper_append_bytes(const Whisper *model, const int32_t *tokens, int count, Buffer *bytes);

#endif
