/* Compares the ways in which users and containers name a language. */
#ifndef ASR_FRONTEND_AUDIO_LANGUAGE_TAGS_H
#define ASR_FRONTEND_AUDIO_LANGUAGE_TAGS_H

#include <stdbool.h>

enum { LANGUAGE_DIFFERENT, LANGUAGE_SAME, LANGUAGE_SAME_TAG };

/* Each is a code of ISO 639-1, 639-2/B or 639-2/T, with any region, or an English name. Case does
 * not matter. */
int language_tags_match(const char *a, const char *b);

/* Whether it is a known name, or has the shape of a code. */
bool language_tag_is_plausible(const char *text);

#endif
