/* CommonMark, with a paragraph on each line. */
#include <string.h>

#include "transcript/formats/writer.h"

static void open_paragraph(Buffer *out, ParagraphStyle style, const char *first_text)
{
    static const char *const marks[] = {
        [PARAGRAPH_TITLE] = "# ", [PARAGRAPH_SPEECH] = "", [PARAGRAPH_NOTE] = "> "};
    (void)first_text;
    buffer_append_text(out, marks[style]);
}

/* No line begins with a user's text, so only what is markup within one needs escaping. */
static void append_run(Buffer *out, RunStyle style, const char *text)
{
    const char *mark = style == RUN_DOUBTFUL ? "*" : style == RUN_SPEAKER ? "**" : "";
    buffer_append_text(out, mark);
    for (; *text; text++) {
        if (style != RUN_TIME && strchr("\\`*_[]<>&~#$^{", *text)) buffer_append_text(out, "\\");
        buffer_append(out, text, 1);
    }
    buffer_append_text(out, mark);
}

static const ParagraphMarkup markdown = {open_paragraph, append_run, "\n\n"};

static void md_begin(TranscriptWriter *writer)
{
    paragraphs_begin(writer, &markdown, &writer->out);
}

static void md_add(TranscriptWriter *writer, const asr_segment *segment)
{
    paragraphs_add(writer, &markdown, segment, &writer->out);
}

static void md_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    if (!writer->will_resume) paragraphs_end(writer, &markdown, summary, &writer->out);
}

const Format format_md = {{"md", .extension = "md"},
                          .has_paragraphs = true,
                          .begin = md_begin,
                          .add = md_add,
                          .end = md_end};
