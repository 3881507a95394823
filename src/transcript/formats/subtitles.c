/* SubRip, WebVTT and Advanced SubStation Alpha. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "transcript/documents/labels.h"
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"
#include "transcript/readers/cues.h"

/* SubRip has no escapes, so an invisible word joiner breaks up what players take for markup. */
#define JOINER "\u2060"
#define ENTITY(name)                                                                               \
    {                                                                                              \
        "&" name, "&" JOINER name                                                                  \
    }
static const Escape srt_escapes[] = {
    {"-->", "--" JOINER ">"},
    {"<", "<" JOINER},
    {"{", "{" JOINER},
    {"\\", "\\" JOINER},
    ENTITY("#"),
    ENTITY("amp;"),
    ENTITY("lt;"),
    ENTITY("gt;"),
    ENTITY("quot;"),
    ENTITY("apos;"),
    ENTITY("nbsp;"),
    {0},
};
static const Escape vtt_escapes[] = {
    {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\\", "\\" JOINER}, {0}};

/* Players agree on no escape for a brace, and hide whatever is between two. */
static const Escape ass_escapes[] = {{"{", "｛"}, {"}", "｝"}, {"\\", "\\" JOINER}, {0}};
static const Escape ass_name_escapes[] = {{",", ";"}, {0}};

/* As "02.500" does. Lenient readers take a line with such a time for the start of a cue. */
static bool ends_like_cue_time(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits && (text[digits] == '.' || text[digits] == ',') &&
           isdigit((unsigned char)text[digits + 1]);
}

static bool begins_like_name(TextSpan line)
{
    TextSpan name = label_find(line, LABEL_COLON).name;
    return name.size && label_is_like_name(name);
}

/* Escapes them together, since what must be escaped may lie across two. */
static void append_pieces(Buffer *out, const Subtitle *cue, size_t first, size_t end,
                          const Escape *escapes, bool could_be_named)
{
    const CuePiece *from = &cue->pieces[first], *last = &cue->pieces[end - 1];
    Buffer line = {0}, text = {0};
    buffer_append(&line, cue->text + from->offset, last->offset + last->size - from->offset);
    TextSpan whole = span_trim((TextSpan){line.data, line.size});
    bool guards_colons =
        whole.size && (line_holds_times(whole) || (could_be_named && begins_like_name(whole)));
    for (const char *at = buffer_text(&line); *at; at++) {
        if (*at == ':' && (guards_colons || ends_like_cue_time(at + 1)))
            buffer_append_text(&text, JOINER);
        buffer_append(&text, at, 1);
    }
    text.failed |= line.failed;
    buffer_free(&line);
    field_append_text(out, buffer_text(&text), escapes);
    out->failed |= text.failed;
    buffer_free(&text);
}

static size_t line_end(const Subtitle *cue, size_t first)
{
    while (!cue->pieces[first].ends_line) first++;
    return first + 1;
}

static bool begins_voice(const Subtitle *cue, size_t piece)
{
    return !piece || cue->pieces[piece].begins_turn;
}

static void append_mark(Buffer *out, const Subtitle *cue, size_t first, const Escape *escapes)
{
    const char *label = cue->pieces[first].voice.label;
    if (!begins_voice(cue, first)) return;
    if (cue->is_named && label) {
        field_append_text(out, label, escapes);
        buffer_append_text(out, AFTER_NAME);
    } else if (cue->is_shared) {
        buffer_append_text(out, SPEAKER_DASH);
    }
}

static void append_times(Buffer *out, const Subtitle *cue, char decimal_mark)
{
    field_append_clock(out, cue->start);
    buffer_printf(out, "%c%03d --> ", decimal_mark, (int)(cue->start % 1000));
    field_append_clock(out, cue->end);
    buffer_printf(out, "%c%03d\n", decimal_mark, (int)(cue->end % 1000));
}

static void srt_take(void *user, const Subtitle *cue)
{
    TranscriptWriter *writer = user;
    Buffer *out = &writer->out;
    buffer_printf(out, "%zu\n", writer->subtitler.cue_count);
    append_times(out, cue, ',');
    for (size_t first = 0, end = 0; first < cue->count; first = end) {
        end = line_end(cue, first);
        append_mark(out, cue, first, srt_escapes);
        bool could_be_named = cue->pieces[first].voice.label && !writer->layout.no_names &&
                              !(cue->is_named && begins_voice(cue, first));
        append_pieces(out, cue, first, end, srt_escapes, could_be_named);
        buffer_append_text(out, "\n");
    }
    buffer_append_text(out, "\n");
}

static void vtt_take(void *user, const Subtitle *cue)
{
    Buffer *out = &((TranscriptWriter *)user)->out;
    append_times(out, cue, '.');
    for (size_t first = 0, end = 0; first < cue->count; first = end) {
        const char *label = cue->pieces[first].voice.label;
        end = line_end(cue, first);
        if (label && begins_voice(cue, first)) {
            buffer_append_text(out, "<v ");
            field_append_text(out, label, vtt_escapes);
            /* With the name's dashes, it would be the arrow between two times. */
            buffer_append_text(out, out->size && out->data[out->size - 1] == '-' ? " >" : ">");
        }
        append_mark(out, cue, first, vtt_escapes);
        append_pieces(out, cue, first, end, vtt_escapes, false);
        bool closes = label && cue->is_shared && (end == cue->count || begins_voice(cue, end));
        buffer_append_text(out, closes ? "</v>\n" : "\n");
    }
    buffer_append_text(out, "\n");
}

static int64_t centiseconds(int64_t milliseconds)
{
    return (milliseconds + 5) / 10;
}

static void append_ass_time(Buffer *out, int64_t time)
{
    buffer_printf(out, "%" PRId64 ":%02d:%02d.%02d,", time / 360000, (int)(time / 6000 % 60),
                  (int)(time / 100 % 60), (int)(time % 100));
}

/* A karaoke tag says how long it is from this word's turn to the next one's. */
static void append_karaoke(Buffer *out, const Subtitle *cue, size_t first, size_t end, int64_t *now)
{
    for (size_t i = first; i < end; i++) {
        const CuePiece *piece = &cue->pieces[i];
        int64_t until =
            centiseconds(MIN(i + 1 < cue->count ? piece[1].start : piece->end, cue->end));
        buffer_printf(out, "%s{\\k%" PRId64 "}", i > first && piece->is_spaced ? " " : "",
                      MAX(0, until - *now));
        *now = MAX(*now, until);
        append_pieces(out, cue, i, i + 1, ass_escapes, false);
    }
}

static void ass_take(void *user, const Subtitle *cue)
{
    TranscriptWriter *writer = user;
    Buffer *out = &writer->out;
    int64_t now = centiseconds(cue->start), speech = centiseconds(cue->pieces->start);
    buffer_append_text(out, "Dialogue: 0,");
    append_ass_time(out, now);
    append_ass_time(out, MAX(centiseconds(cue->end), now + 1));
    buffer_append_text(out, "Default,");
    for (size_t i = 0, named = 0; i < cue->count; i++) {
        if (!begins_voice(cue, i) || !cue->pieces[i].voice.label) continue;
        if (named++) buffer_append_text(out, " / ");
        field_append_text(out, cue->pieces[i].voice.label, ass_name_escapes);
    }
    buffer_append_text(out, ",0,0,0,,");
    if (writer->layout.highlight && speech > now)
        buffer_printf(out, "{\\k%" PRId64 "}", speech - now);
    now = MAX(now, speech);
    for (size_t first = 0, end = 0; first < cue->count; first = end) {
        end = line_end(cue, first);
        append_mark(out, cue, first, ass_escapes);
        if (writer->layout.highlight) {
            append_karaoke(out, cue, first, end, &now);
        } else {
            append_pieces(out, cue, first, end, ass_escapes, false);
        }
        buffer_append_text(out, end < cue->count ? "\\N" : "\n");
    }
}

/* Only SubRip has no place for a name but the text. */
static CueSink sink_of(TranscriptWriter *writer)
{
    const Format *format = writer->format;
    return (CueSink){&writer->layout, format == &format_srt && !writer->layout.no_names,
                     format == &format_srt   ? srt_take
                     : format == &format_vtt ? vtt_take
                                             : ass_take,
                     writer};
}

static void subtitles_add(TranscriptWriter *writer, const asr_segment *segment)
{
    Error ignored;
    CueSink sink = sink_of(writer);
    if (!subtitler_add(&writer->subtitler, &sink, segment, writer->label, writer->channel,
                       &ignored))
        writer->out.failed = true;
}

static void subtitles_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    Error ignored;
    CueSink sink = sink_of(writer);
    if (writer->will_resume && writer->subtitler.cue_count && layout_makes_cues(&writer->layout))
        return;
    if (!subtitler_end(&writer->subtitler, &sink, summary->duration, &ignored))
        writer->out.failed = true;
}

static void srt_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    subtitles_end(writer, summary);
    /* SubRip has no header, so programs know it only by a cue. One with no text shows nothing. */
    if (!writer->subtitler.cue_count && !summary->fault)
        buffer_append_text(&writer->out, "1\n00:00:00,000 --> 00:00:00,001\n\n\n");
}

static void vtt_begin(TranscriptWriter *writer)
{
    buffer_append_text(&writer->out, "WEBVTT\n\n");
}

/* A word has the secondary colour, white, until its karaoke tag gives it the primary one. */
static void ass_begin(TranscriptWriter *writer)
{
    buffer_printf(
        &writer->out,
        "[Script Info]\nScriptType: v4.00+\nPlayResX: 1920\nPlayResY: 1080\nWrapStyle: 0\n"
        "ScaledBorderAndShadow: yes\n\n"
        "[V4+ Styles]\n"
        "Format: Name, Fontname, Fontsize, PrimaryColour, SecondaryColour, OutlineColour, "
        "BackColour, Bold, Italic, Underline, StrikeOut, ScaleX, ScaleY, Spacing, Angle, "
        "BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding\n"
        "Style: Default,Arial,64,%s,&H00FFFFFF,&H00000000,&H80000000,0,0,0,0,100,100,0,0,1,3,1,2,"
        "96,96,64,1\n\n"
        "[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n",
        writer->layout.highlight ? "&H0000FFFF" : "&H00FFFFFF");
}

const Format format_srt = {
    {"srt", "srt", .has_cues = true, .stands_alone = true}, .add = subtitles_add, .end = srt_end};
const Format format_vtt = {{"vtt", "vtt", .has_cues = true, .stands_alone = true},
                           .begin = vtt_begin,
                           .add = subtitles_add,
                           .end = subtitles_end};
const Format format_ass = {{"ass", "ass", .has_cues = true, .stands_alone = true},
                           .begin = ass_begin,
                           .add = subtitles_add,
                           .end = subtitles_end};
