#include "transcript/formats/paragraphs.h"

#include <math.h>
#include <string.h>

#include "base/path.h"
#include "base/text/utf8.h"
#include "text/one_line.h"
#include "text/words.h"
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"
#include "transcript/subtitles/punctuation.h"

/* In seconds: about a hundred words, so that a quotation is never far from a time. Within a
 * sentence, a paragraph or a pause must be this many times as long. */
#define LONG_PARAGRAPH 40.0
#define WITHIN_SENTENCE 3

/* Empties `text`. */
static void flush_run(const ParagraphMarkup *markup, RunStyle style, Buffer *text, Buffer *out)
{
    if (text->size) markup->run(out, style, text->data);
    out->failed |= text->failed;
    buffer_truncate(text, 0);
}

static void write_paragraph(const ParagraphMarkup *markup, ParagraphStyle style, const char *text,
                            Buffer *out)
{
    Buffer line = {0};
    field_append_text(&line, text, NULL);
    markup->open(out, style, buffer_text(&line));
    flush_run(markup, RUN_PLAIN, &line, out);
    buffer_append_text(out, markup->close);
    buffer_free(&line);
}

void paragraphs_begin(const TranscriptWriter *writer, const ParagraphMarkup *markup, Buffer *out)
{
    const char *title = writer->id ? writer->id : path_name(writer->audio);
    if (!one_line_is_blank(title) && strcmp(title, "-") != 0)
        write_paragraph(markup, PARAGRAPH_TITLE, title, out);
}

static bool begins_paragraph(const TranscriptWriter *writer, const asr_segment *segment)
{
    const Paragraph *paragraph = &writer->paragraph;
    double scale = paragraph->ends_sentence ? 1 : WITHIN_SENTENCE;
    double pause = writer->layout.paragraph_pause;
    return !paragraph->is_open || writer->is_new_voice ||
           (pause > 0 && segment->start - paragraph->end >= scale * pause - 1e-6) ||
           paragraph->end - paragraph->start >= scale * LONG_PARAGRAPH;
}

static void open_paragraph(TranscriptWriter *writer, const ParagraphMarkup *markup,
                           const asr_segment *segment, Buffer *out)
{
    Buffer text = {0};
    if (writer->paragraph.is_open) buffer_append_text(out, markup->close);
    writer->paragraph = (Paragraph){.is_open = true, .start = segment->start};
    markup->open(out, PARAGRAPH_SPEECH, segment->text);
    buffer_append_text(&text, "[");
    field_append_clock(&text, field_milliseconds(segment->start));
    buffer_append_text(&text, "] ");
    flush_run(markup, RUN_TIME, &text, out);
    if (writer->label) {
        field_append_text(&text, writer->label, NULL);
        buffer_append_text(&text, ":");
        flush_run(markup, RUN_SPEAKER, &text, out);
        markup->run(out, RUN_PLAIN, " ");
    }
    buffer_free(&text);
}

/* Where a word's letters begin and end. */
static void find_letters(const Buffer *word, size_t *first, size_t *end)
{
    *first = *end = 0;
    for (size_t at = 0; at < word->size;) {
        int32_t code = 0;
        bool is_letter = word_character_size(word->data + at);
        if (is_letter && !*end) *first = at;
        at += utf8_next(word->data + at, word->size - at, &code);
        if (is_letter) *end = at;
    }
}

/* Only letters are marked, and marks that would touch are one, since Markdown has no others. */
static void write_words(const ParagraphMarkup *markup, const asr_word *words, double doubtful,
                        Buffer *out)
{
    Buffer marked = {0}, plain = {0}, word = {0};
    for (const asr_word *item = words; item; item = item->next) {
        if (item != words && one_line_starts_with_gap(item->text)) buffer_append_text(&plain, " ");
        buffer_truncate(&word, 0);
        field_append_text(&word, item->text, NULL);
        size_t first = 0, end = 0;
        if (item->probability < doubtful) find_letters(&word, &first, &end);
        buffer_append(&plain, buffer_text(&word), first);
        if (end && plain.size) {
            flush_run(markup, RUN_DOUBTFUL, &marked, out);
            flush_run(markup, RUN_PLAIN, &plain, out);
        }
        buffer_append(&marked, buffer_text(&word) + first, end - first);
        buffer_append(&plain, buffer_text(&word) + end, word.size - end);
    }
    flush_run(markup, RUN_DOUBTFUL, &marked, out);
    flush_run(markup, RUN_PLAIN, &plain, out);
    out->failed |= word.failed;
    buffer_free(&marked);
    buffer_free(&plain);
    buffer_free(&word);
}

void paragraphs_add(TranscriptWriter *writer, const ParagraphMarkup *markup,
                    const asr_segment *segment, Buffer *out)
{
    if (begins_paragraph(writer, segment)) {
        open_paragraph(writer, markup, segment, out);
    } else if (one_line_starts_with_gap(segment->text)) {
        markup->run(out, RUN_PLAIN, " ");
    }
    asr_word whole = {.text = segment->text, .probability = NAN};
    double doubtful = writer->layout.doubtful;
    write_words(markup, doubtful > 0 && segment->words ? segment->words : &whole, doubtful, out);
    writer->paragraph.end = fmax(writer->paragraph.end, segment->end);
    writer->paragraph.ends_sentence = punctuation_after(segment->text) == ENDS_SENTENCE;
}

void paragraphs_end(TranscriptWriter *writer, const ParagraphMarkup *markup,
                    const TranscriptSummary *summary, Buffer *out)
{
    if (writer->paragraph.is_open) buffer_append_text(out, markup->close);
    Buffer note = {0};
    for (size_t i = 0; i < summary->left_out_count; i++) {
        buffer_append_text(&note, i ? ", " : LEFT_OUT_NOTE);
        field_append_clock(&note, field_milliseconds(summary->left_out[i].start));
        buffer_append_text(&note, "–");
        field_append_clock(&note, field_milliseconds(ceil(summary->left_out[i].end)));
    }
    if (note.size) buffer_append_text(&note, ". ");
    if (summary->fault) buffer_printf(&note, INCOMPLETE_NOTE "%s", summary->fault);
    if (note.size) write_paragraph(markup, PARAGRAPH_NOTE, note.data, out);
    out->failed |= note.failed;
    buffer_free(&note);
}
