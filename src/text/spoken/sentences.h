/* Cuts text into sentences as it arrives. */
#ifndef ASR_TEXT_SPOKEN_SENTENCES_H
#define ASR_TEXT_SPOKEN_SENTENCES_H

#include <stdbool.h>
#include <stddef.h>

enum { SENTENCE_MAX_BYTES = 1000 };

/* The bytes in the first sentence of valid UTF-8, or 0 if that depends on text to come, which it
 * cannot if `ended`. So the cuts are the same however the text arrives. A blank line or a list's
 * next item ends a sentence too, and one that is over the limit is cut at a space. */
size_t sentence_size(const char *text, bool ended, bool english);

#endif
