/* Renders one recording's segments in one format, as they arrive. Whatever the names and segments
 * hold, the result is valid UTF-8 and well-formed. */
#ifndef ASR_CLI_FORMATS_TRANSCRIPT_H
#define ASR_CLI_FORMATS_TRANSCRIPT_H

#include "base/buffer.h"

typedef struct Transcript Transcript;

/* What is known of a recording only at its end. */
typedef struct {
    const char *task, *language; /* NULL where unknown */
    double duration;
    const char *fault; /* why the transcript is incomplete, or NULL */
} Ending;

typedef struct {
    const char *name;
    const char *extension;
    bool needs_word_times;
    void (*begin)(Transcript *transcript); /* optional */
    void (*add)(Transcript *transcript, const asr_segment *segment);
    void (*end)(Transcript *transcript, const Ending *ending); /* optional */
} Format;

enum { FORMAT_COUNT = 7 };
extern const Format format_txt, format_json, format_srt, format_vtt, format_tsv, format_ctm,
    format_textgrid;

/* One row of the table that a manifest gives, which begins with ROWS_HEADER. */
extern const Format format_row;
#define ROWS_HEADER "id\ttext\n"

/* Ignores case. Fails with ASR_ERROR_USAGE and the nearest name. */
const Format *format_find(const char *name, Error *error);

/* Part of a transcript that its format places after something that is not yet known. */
typedef struct {
    Buffer text;
    size_t count;
    int64_t end; /* in milliseconds */
} Deferred;

/* Start from the first three fields. The strings are borrowed. */
struct Transcript {
    const Format *format;
    const char *audio; /* the recording's path */
    const char *id;    /* its id, as manifest_read gives it, or NULL */

    Buffer out;           /* what is ready; the caller may consume it at any time */
    size_t segment_count; /* before the one being added */
    Deferred segments, words;
    bool listed_window; /* the window at `listed_seek` was given as its alternatives */
    int64_t listed_seek;
};

void transcript_add(Transcript *transcript, const asr_segment *segment);
void transcript_end(Transcript *transcript, const Ending *ending);

/* Fails if memory ran out at any point. */
bool transcript_check(const Transcript *transcript, Error *error);
void transcript_free(Transcript *transcript);

#endif
