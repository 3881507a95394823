/* SubStation Alpha, plain or advanced. Both have ten fields in a line of dialogue. */
#include <stdlib.h>
#include <string.h>

#include "base/text/seconds.h"
#include "transcript/documents/labels.h"
#include "transcript/documents/parsers.h"

enum { ASS_START = 1, ASS_END = 2, ASS_NAME = 4, ASS_TEXT = 9 };

#define JOINER "\u2060"
#define BETWEEN_NAMES " / "

/* Its text is the commands of a picture. */
static bool is_drawing(const char *text)
{
    for (const char *code = text; (code = strstr(code, "\\p")); code++) {
        if (code[2] >= '1' && code[2] <= '9') return true;
    }
    return false;
}

static bool add_event(TextSpan line, size_t number, Cues *cues, Error *error)
{
    TextSpan fields[ASS_TEXT] = {0};
    for (int i = 0; i < ASS_TEXT && line.data; i++)
        fields[i] = span_trim(span_take_cell(&line, ','));
    Cue cue = {.line = number};
    if (!line.data || !seconds_parse(fields[ASS_START], false, &cue.start) ||
        !seconds_parse(fields[ASS_END], false, &cue.end)) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "cannot read this line; write it as 'Dialogue: 0,0:01:02.50,0:01:04.00,Default,"
                    ",0,0,0,,Text'");
    }
    cue.text = span_text(line);
    if (is_drawing(cue.text)) cue.text = "";
    if (fields[ASS_NAME].size) cue.speaker = span_text(fields[ASS_NAME]);
    return cues_add(cues, cue, error);
}

bool ass_parse(Lines lines, Cues *cues, Error *error)
{
    for (TextSpan line; lines_next_filled(&lines, &line);) {
        if (!span_starts_with(line, "Dialogue:") || add_event(line, lines.number, cues, error))
            continue;
        error_prefix(error, "%s:%zu", lines.path, lines.number);
        return false;
    }
    cues_sort_by_start(cues);
    return true;
}

/* Takes the first of "Ann / Bob". */
static TextSpan take_name(TextSpan *names)
{
    const char *end =
        names->size ? memmem(names->data, names->size, BETWEEN_NAMES, strlen(BETWEEN_NAMES)) : NULL;
    TextSpan name = {names->data, end ? (size_t)(end - names->data) : names->size};
    size_t taken = end ? name.size + strlen(BETWEEN_NAMES) : 0;
    if (taken) *names = (TextSpan){names->data + taken, names->size - taken};
    return name;
}

/* Empties `text`. */
static bool add_turn(Cue cue, TextSpan name, Buffer *text, Cues *turns, Error *error)
{
    cue.text = (char *)buffer_text(text);
    cue.channel = label_channel(name);
    cue.speaker = NULL;
    bool is_named = name.size && !cue.channel;
    bool ok =
        buffer_check(text, error) &&
        (!is_named || (cue.speaker = text_format(error, "%.*s", (int)name.size, name.data))) &&
        cues_add(turns, cue, error);
    free(cue.speaker);
    buffer_truncate(text, 0);
    return ok;
}

/* Speakers who share a cue each begin a line with a dash. */
static bool add_turns(const Cue *cue, TextSpan lines, Cues *turns, Error *error)
{
    TextSpan names = {cue->speaker, cue->speaker ? strlen(cue->speaker) : 0};
    bool ok = true, is_shared = cue->speaker && strstr(cue->speaker, BETWEEN_NAMES);
    Buffer text = {0};
    while (ok && lines.data) {
        TextSpan line = span_trim(span_take_cell(&lines, '\n'));
        if (is_shared && span_starts_with(line, "-")) {
            line = span_trim((TextSpan){line.data + 1, line.size - 1});
            ok = !text.size || add_turn(*cue, take_name(&names), &text, turns, error);
        }
        if (text.size && line.size) buffer_append_text(&text, "\n");
        buffer_append(&text, line.data, line.size);
    }
    ok = ok && add_turn(*cue, take_name(&names), &text, turns, error);
    buffer_free(&text);
    return ok;
}

/* Without its codes, or the word joiners that keep our text from being taken for them. */
static void append_shown(Buffer *out, const char *text)
{
    const char *last_close = strrchr(text, '}');
    while (*text) {
        if (*text == '{' && last_close && last_close > text) {
            text = strchr(text, '}') + 1;
        } else if (*text == '\\' && text[1] && strchr("Nnh", text[1])) {
            buffer_append_text(out, text[1] == 'N' ? "\n" : " ");
            text += 2;
        } else if (strncmp(text, JOINER, strlen(JOINER)) == 0) {
            text += strlen(JOINER);
        } else {
            buffer_append(out, text++, 1);
        }
    }
}

bool ass_keep_text(Cues *cues, Error *error)
{
    Cues turns = {0};
    Buffer text = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < cues->count; k++) {
        Cue *cue = &cues->items[k];
        buffer_truncate(&text, 0);
        append_shown(&text, cue->text);
        ok = buffer_check(&text, error) &&
             add_turns(cue, (TextSpan){text.data, text.size}, &turns, error);
    }
    buffer_free(&text);
    cues_free(cues);
    *cues = turns;
    return ok;
}
