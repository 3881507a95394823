/* NIST's CTM: "recording channel start duration word confidence". */
#include "cli/formats/fields.h"
#include "cli/formats/transcript.h"
#include "cli/paths.h"

/* Spaces separate fields, and two semicolons begin a comment. */
static const Escape escapes[] = {{" ", "_"}, {";;", "__"}, {0}};

static void append_recording(Transcript *transcript)
{
    Buffer name = {0};
    if (transcript->id) {
        buffer_append_text(&name, transcript->id);
    } else {
        const char *file = path_name(transcript->audio);
        buffer_append(&name, file, path_stem_length(file));
    }
    const char *text = buffer_text(&name);
    field_append_text(&transcript->out, field_is_blank(text) ? "_" : text, escapes);
    transcript->out.failed |= name.failed;
    buffer_free(&name);
}

static void ctm_add(Transcript *transcript, const asr_segment *segment)
{
    for (const asr_word *word = segment->words; word; word = word->next) {
        if (field_is_blank(word->text)) continue;
        int64_t start = field_milliseconds(word->start), end = field_milliseconds(word->end);
        append_recording(transcript);
        buffer_printf(&transcript->out, " 1 %.3f %.3f ", (double)start / 1000,
                      end > start ? (double)(end - start) / 1000 : 0);
        field_append_text(&transcript->out, word->text, escapes);
        buffer_printf(&transcript->out, " %.3f\n", word->probability);
    }
}

const Format format_ctm = {"ctm", "ctm", .needs_word_times = true, .add = ctm_add};
