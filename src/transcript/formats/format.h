/* The formats that transcripts are written in. */
#ifndef ASR_TRANSCRIPT_FORMATS_FORMAT_H
#define ASR_TRANSCRIPT_FORMATS_FORMAT_H

#include "transcript/formats/names.h"
#include "transcript/transcript.h"

typedef struct TranscriptWriter TranscriptWriter;

typedef struct {
    asr_format public;
    bool needs_word_times; /* as cues do too, if they have limits */
    bool has_paragraphs;
    void (*begin)(TranscriptWriter *writer); /* optional */
    void (*add)(TranscriptWriter *writer, const asr_segment *segment);
    void (*end)(TranscriptWriter *writer, const TranscriptSummary *summary); /* optional */
} Format;

#define FORMAT_DECLARATION(name) extern const Format format_##name;
EACH_FORMAT(FORMAT_DECLARATION)

/* One row of the table that a manifest gives, which begins with ASR_ROWS_HEADER. */
extern const Format format_row;

/* Ignores case. Fails with ASR_ERROR_USAGE and the nearest name. */
const Format *format_find(const char *name, Error *error);

/* NULL after the last. */
const Format *format_at(size_t index);

static inline const Format *format_of(const asr_format *public)
{
    return (const Format *)public;
}

#endif
