/* What the formats for reading share: a title, then paragraphs by speaker and pause, each with its
 * time, and a note of anything that is missing. */
#ifndef ASR_TRANSCRIPT_FORMATS_PARAGRAPHS_H
#define ASR_TRANSCRIPT_FORMATS_PARAGRAPHS_H

#include "transcript/formats/format.h"

/* How the note at the end begins, by which a reader tells it from speech. */
#define LEFT_OUT_NOTE "Not transcribed, although it may be speech: "
#define INCOMPLETE_NOTE "This transcript is incomplete: "

typedef enum { RUN_PLAIN, RUN_DOUBTFUL, RUN_TIME, RUN_SPEAKER } RunStyle;
typedef enum { PARAGRAPH_TITLE, PARAGRAPH_SPEECH, PARAGRAPH_NOTE } ParagraphStyle;

/* How a format marks them up. Texts are valid UTF-8 on one line, and still to be escaped. */
typedef struct {
    void (*open)(Buffer *out, ParagraphStyle style, const char *first_text);
    void (*run)(Buffer *out, RunStyle style, const char *text);
    const char *close;
} ParagraphMarkup;

/* Of the paragraph in hand. Start from {0}. */
typedef struct {
    bool is_open, ends_sentence;
    double start, end;
} Paragraph;

/* These append to `out`. */
void paragraphs_begin(const TranscriptWriter *writer, const ParagraphMarkup *markup, Buffer *out);
void paragraphs_add(TranscriptWriter *writer, const ParagraphMarkup *markup,
                    const asr_segment *segment, Buffer *out);
void paragraphs_end(TranscriptWriter *writer, const ParagraphMarkup *markup,
                    const TranscriptSummary *summary, Buffer *out);

#endif
