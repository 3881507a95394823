/* The languages that are known by name. */
#ifndef ASR_TEXT_LANGUAGES_H
#define ASR_TEXT_LANGUAGES_H

#include "base/error.h"

typedef asr_language Language;

/* In the order of their codes; NULL after the last. */
const Language *language_at(size_t index);

/* Finds a code, with any region, or an English name, in any case. Fails with a usage error. */
const Language *language_find(const char *text, Error *error);

/* Calls `visit` with each item of a list such as "de, en", without the spaces around it, until one
 * fails. An empty list is a usage error. */
bool language_list_visit(const char *list,
                         bool (*visit)(void *user, const char *item, Error *error), void *user,
                         Error *error);

#endif
