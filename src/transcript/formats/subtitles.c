/* SubRip and WebVTT. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"

/* SubRip has no escapes, so an invisible word joiner breaks up what players take for markup. */
#define JOINER "\u2060"
static const Escape srt_escapes[] = {
    {"-->", "--" JOINER ">"}, {"<", "<" JOINER}, {"{", "{" JOINER}, {"\\", "\\" JOINER}, {0},
};
static const Escape vtt_escapes[] = {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {0}};

typedef struct {
    bool numbers_cues;
    char decimal_mark;
    const Escape *escapes;
    bool has_voices; /* a tag names the channel, and takes no room */
} Dialect;

static const Dialect srt = {.numbers_cues = true, .decimal_mark = ',', .escapes = srt_escapes};
static const Dialect vtt = {.decimal_mark = '.', .escapes = vtt_escapes, .has_voices = true};

static void append_clock(Buffer *out, int64_t milliseconds, char decimal_mark)
{
    int64_t seconds = milliseconds / 1000;
    buffer_printf(out, "%02" PRId64 ":%02d:%02d%c%03d", seconds / 3600, (int)(seconds / 60 % 60),
                  (int)(seconds % 60), decimal_mark, (int)(milliseconds % 1000));
}

/* Writes the waiting cues that start no later than `until`. */
static void release_cues(TranscriptWriter *writer, const Dialect *dialect, int64_t until)
{
    Buffer *out = &writer->out;
    for (WaitingCue *cue; (cue = writer->waiting) && cue->start <= until; free(cue)) {
        writer->waiting = cue->next;
        /* WebVTT forbids a start before the last, and a word can begin before its segment. */
        int64_t start = cue->start > writer->cue_start ? cue->start : writer->cue_start;
        writer->cue_start = start;
        if (dialect->numbers_cues) buffer_printf(out, "%zu\n", ++writer->cue_count);
        append_clock(out, start, dialect->decimal_mark);
        buffer_append_text(out, " --> ");
        append_clock(out, cue->end > start ? cue->end : start + 1, dialect->decimal_mark);
        buffer_printf(out, "\n%s\n", cue->text);
    }
}

/* Empties `lines`. */
static void offer_cue(TranscriptWriter *writer, const Dialect *dialect, double start, double end,
                      const char *label, Buffer *lines)
{
    Error ignored;
    WaitingCue *cue = allocate(1, sizeof *cue + strlen(label) + lines->size + 1, &ignored);
    writer->out.failed |= !cue || lines->failed;
    if (!cue) return;
    cue->start = field_milliseconds(start);
    cue->end = field_milliseconds(end);
    stpcpy(stpcpy(cue->text, label), buffer_text(lines));
    buffer_truncate(lines, 0);
    WaitingCue **link = &writer->waiting;
    while (*link && (*link)->start <= cue->start) link = &(*link)->next;
    cue->next = *link;
    *link = cue;
    if (writer->channel_count <= 1) release_cues(writer, dialect, INT64_MAX);
}

static void add_line(Buffer *lines, const char *text, const Dialect *dialect)
{
    field_append_text(lines, text, dialect->escapes);
    buffer_append_text(lines, "\n");
}

/* False if it has no words to lay out. */
static bool offer_words(TranscriptWriter *writer, const Dialect *dialect, const asr_word *words,
                        const char *label)
{
    size_t count = 0, indent = dialect->has_voices ? 0 : strlen(label);
    PlacedWord *placed = cue_layout(words, writer->layout, indent, &count);
    Buffer line = {0}, lines = {0};
    for (size_t first = 0, i = 0; placed && i < count; i++) {
        if (placed[i].is_spaced) buffer_append_text(&line, " ");
        buffer_append_text(&line, placed[i].word->text);
        if (!placed[i].ends_line) continue;
        add_line(&lines, buffer_text(&line), dialect);
        buffer_truncate(&line, 0);
        if (!placed[i].ends_cue) continue;
        offer_cue(writer, dialect, placed[first].word->start, placed[i].word->end, label, &lines);
        first = i + 1;
    }
    writer->out.failed |= !placed || line.failed;
    buffer_free(&line);
    buffer_free(&lines);
    free(placed);
    return count > 0;
}

static void add_segment(TranscriptWriter *writer, const Dialect *dialect,
                        const asr_segment *segment)
{
    Buffer label = {0}, lines = {0};
    if (writer->label) {
        buffer_append_text(&label, dialect->has_voices ? "<v " : "");
        field_append_text(&label, writer->label, dialect->escapes);
        buffer_append_text(&label, dialect->has_voices ? ">" : ": ");
    }
    if (!layout_makes_cues(&writer->layout) ||
        !offer_words(writer, dialect, segment->words, buffer_text(&label))) {
        char *text = strdup(segment->text), *rest = text;
        for (char *line; (line = strsep(&rest, writer->layout.keeps_cues ? "\n" : ""));) {
            if (!field_is_blank(line)) add_line(&lines, line, dialect);
        }
        writer->out.failed |= !text;
        free(text);
        offer_cue(writer, dialect, segment->start, segment->end, buffer_text(&label), &lines);
    }
    writer->out.failed |= label.failed;
    buffer_free(&label);
    buffer_free(&lines);
    release_cues(writer, dialect, field_milliseconds(segment->start));
}

static void srt_add(TranscriptWriter *writer, const asr_segment *segment)
{
    add_segment(writer, &srt, segment);
}

static void srt_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    release_cues(writer, &srt, INT64_MAX);
    /* SubRip has no header, so programs know it only by a cue. One with no text shows nothing. */
    if (!writer->cue_count && !summary->fault)
        buffer_append_text(&writer->out, "1\n00:00:00,000 --> 00:00:00,001\n\n\n");
}

static void vtt_begin(TranscriptWriter *writer)
{
    buffer_append_text(&writer->out, "WEBVTT\n\n");
}

static void vtt_add(TranscriptWriter *writer, const asr_segment *segment)
{
    add_segment(writer, &vtt, segment);
}

static void vtt_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    (void)summary;
    release_cues(writer, &vtt, INT64_MAX);
}

const Format format_srt = {"srt",          "srt",         .has_cues = true, .stands_alone = true,
                           .add = srt_add, .end = srt_end};
const Format format_vtt = {
    "vtt",          "vtt",         .has_cues = true, .stands_alone = true, .begin = vtt_begin,
    .add = vtt_add, .end = vtt_end};
