/* What stands in a cue's text and is not spoken. Each function appends what is left of the text,
 * with its line breaks, and may set `*doubt`. */
#ifndef ASR_TRANSCRIPT_READERS_CUE_MARKUP_H
#define ASR_TRANSCRIPT_READERS_CUE_MARKUP_H

#include "base/buffer.h"

/* The tags, styles and character references of subtitles. Adds a line to `voices` for each <v>. */
void strip_markup(const char *text, Buffer *out, Buffer *voices, const char **doubt);

/* Notes in brackets. Only subtitles put them in parentheses or between stars, too. */
void strip_notes(const char *text, bool is_subtitle, Buffer *out, const char **doubt);

/* Whether the markup changes how the text looks, or where it stands. */
bool markup_has_styling(const char *text);

#endif
