/* Any text as one line. A gap is a run of spaces, control characters and line breaks. */
#ifndef ASR_TEXT_ONE_LINE_H
#define ASR_TEXT_ONE_LINE_H

#include "base/buffer.h"

/* Appends it as valid UTF-8, trimmed, with one space for each gap. A line break within a script
 * that has no spaces leaves none. */
void one_line_append(Buffer *out, const char *text);

bool one_line_is_blank(const char *text);
bool one_line_starts_with_gap(const char *text);

#endif
