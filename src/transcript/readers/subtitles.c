/* SubRip and WebVTT. Files in the wild lack blank lines or have too many, so cues are found by
 * their lines of times. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/seconds.h"
#include "transcript/readers/cues.h"

#define DIGITS "0123456789"

/* A word processor turns --> into a dash or a symbol. */
#define ARROWS "->–—→"

typedef struct {
    Lines lines;
    Cues *cues;
    Cue cue; /* its line is 0 before the first */
    Buffer text;
    size_t previous_line; /* the last that was not blank */
    bool is_vtt, has_numbers, in_comment, is_double_spaced;
} SubtitleReader;

/* Lines end with "\n", which stops the functions of <string.h> here. */
static TextSpan take_any(TextSpan *span, const char *set)
{
    size_t size = strspn(span->data, set);
    TextSpan taken = {span->data, size < span->size ? size : span->size};
    *span = span_trim((TextSpan){span->data + taken.size, span->size - taken.size});
    return taken;
}

/* A damaged line of times counts too, so that it is refused and does not become text. */
bool line_holds_times(TextSpan line)
{
    bool has_arrow = memmem(line.data, line.size, "-->", 3) != NULL;
    take_any(&line, "-");
    TextSpan clock = take_any(&line, DIGITS ":.,");
    if (!clock.size) return has_arrow && span_has_any(line, ":") && span_has_any(line, DIGITS);
    if (has_arrow) return span_has_any(clock, ":.,") || span_has_any(line, ":");
    TextSpan arrow = take_any(&line, ARROWS);
    if (span_has_any(clock, ":") && (span_has_any(arrow, ">") || span_starts_with(arrow, "→")))
        return true;
    size_t colon = strspn(clock.data, DIGITS);
    return clock.size >= strlen("00:00.000") && colon < clock.size && clock.data[colon] == ':' &&
           isdigit((unsigned char)clock.data[clock.size - 1]);
}

static bool take_clock(TextSpan *line, double *seconds)
{
    bool negative = take_any(line, "-").size > 0;
    TextSpan clock = take_any(line, DIGITS ":.,");
    if (!span_has_any(clock, ":") || !seconds_parse(clock, true, seconds)) return false;
    if (negative) *seconds = -*seconds;
    return true;
}

static bool end_cue(SubtitleReader *reader, Error *error)
{
    if (!reader->cue.line) return true;
    reader->cue.text = (char *)buffer_text(&reader->text);
    bool ok = buffer_check(&reader->text, error) && cues_add(reader->cues, reader->cue, error);
    if (!ok) error_prefix(error, "%s:%zu", reader->lines.path, reader->cue.line);
    buffer_truncate(&reader->text, 0);
    return ok;
}

static bool begin_cue(SubtitleReader *reader, TextSpan line, Error *error)
{
    Cue *cue = &reader->cue;
    *cue = (Cue){.line = reader->lines.number};
    reader->in_comment = false;
    TextSpan rest = line;
    /* Settings may follow the times. */
    if (take_clock(&rest, &cue->start) && take_any(&rest, ARROWS).size &&
        take_clock(&rest, &cue->end) && (!rest.size || !isdigit((unsigned char)rest.data[-1]))) {
        cue->is_placed = rest.size > 0;
        return true;
    }
    return FAIL_LINE(error, reader->lines.path, cue->line,
                     "cannot read the times '%.60s'; write them as 00:01:02%c500 --> 00:01:04%c000",
                     span_text(line), reader->is_vtt ? '.' : ',', reader->is_vtt ? '.' : ',');
}

static bool begins_comment(TextSpan line)
{
    TextSpan word = span_take_word(&line);
    return span_equals(word, (TextSpan){"NOTE", 4}) || span_equals(word, (TextSpan){"STYLE", 5}) ||
           span_equals(word, (TextSpan){"REGION", 6});
}

/* Whether the line is the number or the name of the next cue. */
static bool is_label(SubtitleReader *reader, TextSpan line, bool after_blank)
{
    Lines ahead = reader->lines;
    TextSpan next;
    if (!lines_next_filled(&ahead, &next) || !line_holds_times(next)) return false;
    bool is_number = strspn(line.data, DIGITS) >= line.size;
    if (!reader->cue.line) reader->has_numbers = is_number;
    bool is_adjacent = ahead.number == reader->lines.number + 1;
    if (is_number && (is_adjacent || reader->has_numbers))
        return after_blank || is_adjacent || reader->text.size;
    return reader->is_vtt && after_blank && (is_adjacent || reader->text.size);
}

static bool take_line(SubtitleReader *reader, TextSpan line, Error *error)
{
    bool after_blank = reader->lines.number > reader->previous_line + 1;
    reader->previous_line = reader->lines.number;
    if (!reader->cue.line && span_starts_with(line, "WEBVTT")) {
        reader->is_vtt = true;
        return true;
    }
    if (reader->is_vtt && after_blank &&
        (begins_comment(line) || span_starts_with(line, "WEBVTT"))) {
        reader->in_comment = true;
        return true;
    }
    if (line_holds_times(line)) return end_cue(reader, error) && begin_cue(reader, line, error);
    if (is_label(reader, line, after_blank) || reader->in_comment || !reader->cue.line) return true;
    if (!reader->text.size) {
        reader->is_double_spaced = after_blank;
    } else {
        if (after_blank && !reader->is_double_spaced)
            reader->cue.doubt = "some of its text comes after a blank line";
        buffer_append_text(&reader->text, "\n");
    }
    buffer_append(&reader->text, line.data, line.size);
    return true;
}

bool cues_parse_subtitles(char *text, const char *path, Cues *cues, Error *error)
{
    SubtitleReader reader = {.lines = {.path = path, .rest = text}, .cues = cues};
    bool ok = true;
    for (TextSpan line; ok && lines_next_filled(&reader.lines, &line);)
        ok = take_line(&reader, line, error);
    if (ok && !reader.cue.line && reader.previous_line && !reader.is_vtt) {
        ok = FAIL(error, ASR_ERROR_FORMAT,
                  "%s: has no line of times, so it is not SubRip or WebVTT; if it is plain text, "
                  "end its name with .txt",
                  path);
    }
    ok = ok && end_cue(&reader, error);
    buffer_free(&reader.text);
    return ok;
}

bool cues_read_subtitles(const char *path, Cues *cues, Error *error)
{
    char *content = cues_load_text(path, error);
    bool ok = content && cues_parse_subtitles(content, path, cues, error);
    free(content);
    return ok;
}
