/* Where Unicode's rules and ICU's dictionaries let a line break. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_BOUNDARIES_H
#define ASR_TRANSCRIPT_SUBTITLES_BOUNDARIES_H

#include "base/buffer.h"

enum {
    BOUNDARY_LINE = 1,
    BOUNDARY_WORD = 2, /* in Japanese, of a word with its particles and endings */
};

/* Those flags for the place before each byte of valid UTF-8, and for its end. The caller frees
 * them. */
uint8_t *boundaries_find(const char *text, size_t size, Error *error);

#endif
