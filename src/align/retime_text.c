/* Writes new times into a file of subtitles, and copies all the rest. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "align/retime.h"
#include "base/text/seconds.h"

typedef struct {
    const Cue *cue;
    asr_range times;
} RetimedCue;

static int by_line(const void *first, const void *second)
{
    size_t a = ((const RetimedCue *)first)->cue->line, b = ((const RetimedCue *)second)->cue->line;
    return (a > b) - (a < b);
}

static void append_clock(Buffer *out, double seconds, DocumentKind kind)
{
    bool is_ass = kind == DOCUMENT_ASS;
    int64_t parts = is_ass ? 100 : 1000, time = llround(seconds * (double)parts),
            whole = time / parts;
    buffer_printf(out, "%0*" PRId64 ":%02d:%02d%c%0*d", is_ass ? 1 : 2, whole / 3600,
                  (int)(whole / 60 % 60), (int)(whole % 60), kind == DOCUMENT_SUBRIP ? ',' : '.',
                  is_ass ? 2 : 3, (int)(time % parts));
}

/* Returns the place after the old times. Settings may follow them. */
static const char *replace_times(Buffer *out, TextSpan line, asr_range times, DocumentKind kind)
{
    const char *rest = line.data + strspn(line.data, "0123456789:.,->–—→ \t\u00a0");
    if (kind == DOCUMENT_ASS) {
        rest = strchr(line.data, ',') + 1;
        buffer_append(out, line.data, (size_t)(rest - line.data));
        rest = strchr(strchr(rest, ',') + 1, ',');
    }
    append_clock(out, times.start, kind);
    buffer_append_text(out, kind == DOCUMENT_ASS ? "," : " --> ");
    append_clock(out, times.end, kind);
    while (kind != DOCUMENT_ASS && rest > line.data && (rest[-1] < '0' || rest[-1] > '9')) rest--;
    return rest;
}

/* WebVTT may time the words within a cue, as <00:01.500>. Returns the place after the last. */
static const char *replace_inner_times(Buffer *out, TextSpan line, RetimedCue moved)
{
    const char *copied = line.data, *end = line.data + line.size;
    for (char *at = line.data; (at = memchr(at, '<', (size_t)(end - at)));) {
        at++;
        TextSpan clock = {at, strspn(at, "0123456789:.")};
        double time = 0, length = moved.cue->end - moved.cue->start;
        if (at[clock.size] != '>' || !span_has_any(clock, ":") ||
            !seconds_parse(clock, false, &time))
            continue;
        double room = moved.times.end - moved.times.start;
        double offset = (time - moved.cue->start) * (length > room ? room / length : 1);
        buffer_append(out, copied, (size_t)(at - copied));
        append_clock(out, moved.times.start + fmax(0, fmin(room, offset)), DOCUMENT_WEBVTT);
        copied = at + clock.size;
    }
    return copied;
}

char *retime_text(const Reference *reference, const asr_range *times, Error *error)
{
    size_t count = reference->cues.count, next = 0;
    RetimedCue *cues = allocate(count, sizeof *cues, error);
    if (!cues) return NULL;
    for (size_t i = 0; i < count; i++) cues[i] = (RetimedCue){&reference->cues.items[i], times[i]};
    qsort(cues, count, sizeof *cues, by_line);
    Buffer out = {0};
    Lines lines = {.rest = reference->content};
    for (TextSpan line; lines_next(&lines, &line);) {
        const char *rest = line.data;
        if (next < count && cues[next].cue->line == lines.number) {
            rest = replace_times(&out, span_trim(line), cues[next++].times, reference->kind);
        } else if (next && reference->kind == DOCUMENT_WEBVTT) {
            rest = replace_inner_times(&out, line, cues[next - 1]);
        }
        buffer_append(&out, rest, (size_t)(lines.rest - rest));
    }
    char *text = buffer_take(&out, error);
    buffer_free(&out);
    free(cues);
    return text;
}
