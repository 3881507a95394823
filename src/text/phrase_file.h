/* A list of names and jargon, as people type, paste or export it, or a corrected transcript. */
#ifndef ASR_TEXT_PHRASE_FILE_H
#define ASR_TEXT_PHRASE_FILE_H

#include "base/buffer.h"

enum { PHRASES_MAX_COUNT = 100000, PHRASE_MAX_BYTES = 200 };

/* Appends at least one phrase, each with a NUL after it. */
bool phrases_read(const char *path, Buffer *phrases, Error *error);

/* The same for a list in valid UTF-8. Errors begin with `name`. */
bool phrases_parse(const char *text, const char *name, Buffer *phrases, Error *error);

#endif
