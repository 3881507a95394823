/* The languages that Whisper has tokens for. */
#ifndef ASR_MODELS_WHISPER_LANGUAGES_H
#define ASR_MODELS_WHISPER_LANGUAGES_H

#include "base/error.h"

enum { LANGUAGE_COUNT = 100, LANGUAGE_ENGLISH = 0 };

/* Any other, or an unknown one, for a model that needs no token for it. */
enum { LANGUAGE_UNLISTED = LANGUAGE_COUNT };

typedef struct {
    const char *code, *name;
} Language;

/* In the order of their tokens. Models before large-v3 lack the last. */
extern const Language whisper_languages[LANGUAGE_COUNT];

/* Finds a code, with any region, or an English name, in any case. Returns -1 after setting a usage
 * error. */
int language_find(const char *text, Error *error);

#endif
