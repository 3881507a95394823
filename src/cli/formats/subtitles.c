/* SubRip and WebVTT, with a cue for each segment. */
#include <inttypes.h>

#include "cli/formats/fields.h"
#include "cli/formats/transcript.h"

/* SubRip has no escapes, so an invisible word joiner breaks up what players take for markup. */
#define JOINER "\u2060"
static const Escape srt_escapes[] = {
    {"-->", "--" JOINER ">"}, {"<", "<" JOINER}, {"{", "{" JOINER}, {"\\", "\\" JOINER}, {0},
};
static const Escape vtt_escapes[] = {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {0}};

static void append_clock(Buffer *out, int64_t milliseconds, char decimal_mark)
{
    int64_t seconds = milliseconds / 1000;
    buffer_printf(out, "%02" PRId64 ":%02d:%02d%c%03d", seconds / 3600, (int)(seconds / 60 % 60),
                  (int)(seconds % 60), decimal_mark, (int)(milliseconds % 1000));
}

static void append_cue(Buffer *out, const asr_segment *segment, char decimal_mark,
                       const Escape *escapes)
{
    int64_t start = field_milliseconds(segment->start), end = field_milliseconds(segment->end);
    append_clock(out, start, decimal_mark);
    buffer_append_text(out, " --> ");
    append_clock(out, end > start ? end : start + 1, decimal_mark);
    buffer_append_text(out, "\n");
    field_append_text(out, segment->text, escapes);
    buffer_append_text(out, "\n\n");
}

static void srt_add(Transcript *transcript, const asr_segment *segment)
{
    buffer_printf(&transcript->out, "%zu\n", transcript->segment_count + 1);
    append_cue(&transcript->out, segment, ',', srt_escapes);
}

static void vtt_begin(Transcript *transcript)
{
    buffer_append_text(&transcript->out, "WEBVTT\n\n");
}

static void vtt_add(Transcript *transcript, const asr_segment *segment)
{
    append_cue(&transcript->out, segment, '.', vtt_escapes);
}

const Format format_srt = {"srt", "srt", .add = srt_add};
const Format format_vtt = {"vtt", "vtt", .begin = vtt_begin, .add = vtt_add};
