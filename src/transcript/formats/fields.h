/* The text and times that formats are made of. */
#ifndef ASR_TRANSCRIPT_FORMATS_FIELDS_H
#define ASR_TRANSCRIPT_FORMATS_FIELDS_H

#include "base/buffer.h"

/* Write `to` in place of `from`. A list of these ends with {0}. */
typedef struct {
    const char *from, *to;
} Escape;

/* Appends the text as one_line_append does, and escaped. `escapes` may be NULL. */
void field_append_text(Buffer *out, const char *text, const Escape *escapes);

/* The same as a table's cell, which a spreadsheet takes for text. */
void field_append_cell(Buffer *out, const char *text);

/* The same as a field of NIST's formats, which has no spaces. */
void field_append_token(Buffer *out, const char *text);

/* What those formats call a recording: its id if it has one, else its file's bare name. */
void field_append_recording(Buffer *out, const char *id, const char *path);

/* Rounded, and never negative. */
int64_t field_milliseconds(double seconds);

/* HH:MM:SS, rounded down. */
void field_append_clock(Buffer *out, int64_t milliseconds);

#endif
