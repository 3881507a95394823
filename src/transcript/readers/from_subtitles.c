/* Cues become segments. WebVTT names its speakers in tags. SubRip has only "Name: " before a line,
 * which holds until the next name; since speech can look the same, a file counts as named only if
 * it begins with one. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/lines.h"
#include "text/interner.h"
#include "transcript/documents/labels.h"
#include "transcript/readers/cue_markup.h"
#include "transcript/readers/cues.h"
#include "transcript/readers/sources.h"
#include "transcript/subtitles/punctuation.h"

enum { LONGEST_NAME = 60, MOST_NAME_WORDS = 4 };

#define JOINER "\u2060"

typedef struct {
    Transcript *transcript;
    Interner seen, repeated; /* of what may be names */
    bool is_named;
    bool ends_sentence;   /* the last line did */
    Buffer speaker, text; /* of the segment in hand */
} CueReader;

static TextSpan span_of(char *text)
{
    return (TextSpan){text, strlen(text)};
}

/* What stands before a line's colon, if it is short enough for a name. `*rest` is what follows. */
static TextSpan find_name(TextSpan line, TextSpan *rest)
{
    *rest = line;
    TextSpan name = span_trim(span_take_cell(rest, ':')), words = name;
    if (!rest->data || name.size > LONGEST_NAME || (rest->size && *rest->data != ' ') ||
        span_has_any(name, "!?\""))
        return (TextSpan){0};
    /* We write a joiner before a colon that is speech. */
    if (name.size >= strlen(JOINER) &&
        memcmp(name.data + name.size - strlen(JOINER), JOINER, strlen(JOINER)) == 0)
        return (TextSpan){0};
    *rest = span_trim(*rest);
    for (int count = 0; words.size; count++) {
        if (count == MOST_NAME_WORDS) return (TextSpan){0};
        span_take_word(&words);
    }
    return name;
}

static bool is_sure_name(const CueReader *reader, TextSpan name)
{
    return name.size && (interner_find(&reader->repeated, name.data, name.size) >= 0 ||
                         span_is_in_capitals(name) || span_starts_with(name, "Speaker ") ||
                         span_starts_with(name, "Channel "));
}

/* Someone may speak only once. Channels are all numbered. */
static bool begins_turn(const CueReader *reader, TextSpan name)
{
    TextSpan holder = {reader->speaker.data, reader->speaker.size};
    return is_sure_name(reader, name) || (name.size && reader->ends_sentence &&
                                          !label_channel(holder) && label_is_like_name(name));
}

/* For what follows a <. Others are text, such as <inaudible> or an address. */
static bool may_be_tag(const char *name)
{
    static const char *const tags[] = {
        "a",  "b",    "big", "br",    "c",    "div",    "em",     "font", "i",   "lang", "p", "rp",
        "rt", "ruby", "s",   "small", "span", "strike", "strong", "sub",  "sup", "u",    "v"};
    size_t length = 0;
    while (isalnum((unsigned char)name[length])) length++;
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        is_known |= length == strlen(tags[i]) && strncasecmp(name, tags[i], length) == 0;
    return !isalpha((unsigned char)*name) || (is_known && strchr(" \t\n./>", name[length]));
}

/* A joiner keeps what is text from being taken for markup. A brace is text, unless it opens a
 * SubStation code in SubRip. */
static bool protect_text(Cue *cue, bool is_vtt, Error *error)
{
    Buffer text = {0};
    for (const char *at = cue->text; *at; at++) {
        buffer_append(&text, at, 1);
        if ((*at == '<' && !may_be_tag(at + 1 + (at[1] == '/'))) ||
            (*at == '{' && (is_vtt || at[1] != '\\')))
            buffer_append_text(&text, JOINER);
    }
    free(cue->text);
    cue->text = buffer_take(&text, error);
    buffer_free(&text);
    return cue->text;
}

/* Gives a cue's lines without markup, and its `speaker` a line for each: the voice, or nothing. */
static bool strip_cue(Cue *cue, Error *error)
{
    Buffer text = {0}, voices = {0}, voice = {0}, part = {0};
    for (char *at = cue->text, *end; *at; at = end) {
        /* A second voice on one line begins a line of its own. */
        for (end = at + 1; *end && *end != '\n' && strncmp(end, "<v ", 3) != 0;) end++;
        char kept = *end;
        *end = '\0';
        if (strstr(at, "<v ") || strstr(at, "<v.")) buffer_truncate(&voice, 0);
        buffer_truncate(&part, 0);
        strip_markup(at, &part, &voice, &cue->doubt);
        *end = kept;
        for (TextSpan lines = {part.data, part.size}; lines.data;) {
            TextSpan line = span_trim(span_take_cell(&lines, '\n'));
            if (!line.size) continue;
            buffer_printf(&text, "%.*s\n", (int)line.size, line.data);
            buffer_printf(&voices, "%.*s\n", (int)strcspn(buffer_text(&voice), "\n"),
                          buffer_text(&voice));
        }
    }
    text.failed |= voice.failed || part.failed;
    free(cue->text);
    cue->text = buffer_take(&text, error);
    cue->speaker = buffer_take(&voices, error);
    buffer_free(&text);
    buffer_free(&voices);
    buffer_free(&voice);
    buffer_free(&part);
    return cue->text && cue->speaker;
}

static bool survey_names(CueReader *reader, const Cues *cues, Error *error)
{
    TextSpan first = {0}, rest;
    bool has_text = false, has_sure = false;
    for (size_t i = 0; i < cues->count; i++) {
        const char *voices = cues->items[i].speaker;
        if (voices[strspn(voices, "\n")]) return true;
        for (TextSpan lines = span_of(cues->items[i].text); lines.size;) {
            TextSpan name = find_name(span_take_cell(&lines, '\n'), &rest);
            if (!has_text) first = name;
            has_text = true;
            if (!name.size) continue;
            bool is_new = interner_find(&reader->seen, name.data, name.size) < 0;
            if (interner_add(is_new ? &reader->seen : &reader->repeated, name.data, name.size,
                             error) < 0)
                return false;
            has_sure |= is_sure_name(reader, name);
        }
    }
    reader->is_named = first.size && has_sure;
    return !reader->is_named || interner_add(&reader->repeated, first.data, first.size, error) >= 0;
}

static bool end_segment(CueReader *reader, const Cue *cue, Error *error)
{
    bool ok = buffer_check(&reader->text, error) && buffer_check(&reader->speaker, error) &&
              transcript_add_labelled(reader->transcript, (asr_range){cue->start, cue->end},
                                      buffer_text(&reader->text), buffer_text(&reader->speaker),
                                      NULL, 0, error);
    buffer_truncate(&reader->text, 0);
    return ok;
}

/* Without the joiners that keep our SubRip from being taken for markup. */
static void append_plain(Buffer *out, TextSpan text)
{
    const char *at = text.data, *end = at + text.size;
    for (const char *joiner; (joiner = memmem(at, (size_t)(end - at), JOINER, strlen(JOINER)));
         at = joiner + strlen(JOINER))
        buffer_append(out, at, (size_t)(joiner - at));
    buffer_append(out, at, (size_t)(end - at));
}

/* Whether the cue's lines have different voices, and so may have dashes that only say so. */
static bool is_shared(char *voices)
{
    TextSpan rest = span_of(voices), first = span_take_cell(&rest, '\n');
    while (rest.size) {
        if (!span_equals(first, span_take_cell(&rest, '\n'))) return true;
    }
    return false;
}

static bool add_cue(CueReader *reader, const Cue *cue, Error *error)
{
    TextSpan voices = span_of(cue->speaker), rest;
    bool ok = true, has_dashes = is_shared(cue->speaker);
    Buffer speaker = {0};
    for (TextSpan lines = span_of(cue->text); ok && lines.size;) {
        TextSpan line = span_take_cell(&lines, '\n'), name = span_take_cell(&voices, '\n');
        if (has_dashes && span_starts_with(line, "- "))
            line = (TextSpan){line.data + 2, line.size - 2};
        bool is_given = !reader->is_named;
        if (reader->is_named && begins_turn(reader, name = find_name(line, &rest))) {
            line = rest;
            is_given = true;
        }
        buffer_truncate(&speaker, 0);
        if (is_given) append_plain(&speaker, span_trim(name));
        if (is_given && strcmp(buffer_text(&speaker), buffer_text(&reader->speaker)) != 0) {
            ok = buffer_check(&speaker, error) && end_segment(reader, cue, error);
            buffer_truncate(&reader->speaker, 0);
            buffer_append_text(&reader->speaker, buffer_text(&speaker));
        }
        if (reader->text.size && line.size) buffer_append_text(&reader->text, "\n");
        size_t start = reader->text.size;
        append_plain(&reader->text, line);
        reader->ends_sentence =
            line.size && punctuation_after(buffer_text(&reader->text) + start) == ENDS_SENTENCE;
    }
    buffer_free(&speaker);
    return ok && end_segment(reader, cue, error);
}

bool transcript_from_subtitles(char *text, const char *name, Transcript *transcript, Error *error)
{
    Cues cues = {0};
    CueReader reader = {.transcript = transcript};
    bool is_vtt = strncmp(text + strspn(text, " \t\n"), "WEBVTT", strlen("WEBVTT")) == 0;
    bool ok = cues_parse_subtitles(text, name, &cues, error);
    for (size_t i = 0; ok && i < cues.count; i++) {
        Cue *cue = &cues.items[i];
        ok = cue_check_order(cue, name, error) && protect_text(cue, is_vtt, error);
        transcript->styled_cues += ok && (cue->is_placed || markup_has_styling(cue->text));
        ok = ok && strip_cue(cue, error);
    }
    ok = ok && survey_names(&reader, &cues, error);
    for (size_t i = 0; ok && i < cues.count; i++) ok = add_cue(&reader, &cues.items[i], error);
    transcript->is_subtitles = true;
    cues_free(&cues);
    interner_free(&reader.seen);
    interner_free(&reader.repeated);
    buffer_free(&reader.speaker);
    buffer_free(&reader.text);
    return ok;
}
