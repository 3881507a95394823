/* A list of names and jargon, as people type, paste or export it, or a corrected transcript. */
#ifndef ASR_TEXT_PHRASE_FILE_H
#define ASR_TEXT_PHRASE_FILE_H

#include "base/buffer.h"

enum { PHRASES_MAX_COUNT = 100000, PHRASE_MAX_BYTES = 200 };

/* Appends at least one phrase, each with a NUL after it. */
bool phrases_read(const char *path, Buffer *phrases, Error *error);

#endif
