/* The formats that transcripts are written in. */
#ifndef ASR_TRANSCRIPT_FORMATS_FORMAT_H
#define ASR_TRANSCRIPT_FORMATS_FORMAT_H

#include "transcript/transcript.h"

typedef struct TranscriptWriter TranscriptWriter;

typedef struct {
    const char *name;
    const char *extension;
    bool needs_word_times;
    bool needs_speakers; /* or channels in their place */
    bool has_cues;       /* which need word times if they have limits */
    bool has_paragraphs, is_binary;
    bool stands_alone;                       /* two recordings in it do not make one document */
    bool lists_failures;                     /* a recording that failed still has its entry */
    void (*begin)(TranscriptWriter *writer); /* optional */
    void (*add)(TranscriptWriter *writer, const asr_segment *segment);
    void (*end)(TranscriptWriter *writer, const TranscriptSummary *summary); /* optional */
} Format;

/* A line for each format, in the order in which help and errors name them. X(NAME) stands for
 * `const Format format_NAME`, whose name is NAME. */
/* clang-format off */
#define EACH_FORMAT(X)                                                                             \
    X(txt)                                                                                         \
    X(json)                                                                                        \
    X(srt)                                                                                         \
    X(vtt)                                                                                         \
    X(ass)                                                                                         \
    X(md)                                                                                          \
    X(docx)                                                                                        \
    X(tsv)                                                                                         \
    X(ctm)                                                                                         \
    X(textgrid)                                                                                    \
    X(rttm)
/* clang-format on */

#define FORMAT_DECLARATION(name) extern const Format format_##name;
EACH_FORMAT(FORMAT_DECLARATION)

#define FORMAT_INDEX(name) FORMAT_INDEX_##name,
enum { EACH_FORMAT(FORMAT_INDEX) FORMAT_COUNT };

/* The names with commas between them, and then a string literal, as a constant. */
#define FORMAT_AFTER_COMMA(name) ", " #name
#define FORMAT_NAMES_WITH(...) (&(EACH_FORMAT(FORMAT_AFTER_COMMA) __VA_ARGS__)[sizeof ", " - 1])

/* One row of the table that a manifest gives, which begins with ROWS_HEADER. */
extern const Format format_row;
#define ROWS_HEADER "id\ttext\n"

/* Ignores case. Fails with ASR_ERROR_USAGE and the nearest name. */
const Format *format_find(const char *name, Error *error);

/* Appends ".txt, .json or .srt", and so on. */
void format_list_extensions(Buffer *list);

#endif
