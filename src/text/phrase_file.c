/* Nothing shows whether "Smith, John" is one phrase or two. A phrase only earns its bonus when it
 * is heard whole, so both readings are kept. */
#include "text/phrase_file.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/json.h"
#include "base/text/lines.h"
#include "base/text/utf8.h"

typedef struct {
    Lines lines;
    Buffer *out;
    size_t count;
} PhraseReader;

static const char *const separators[] = {",", ";", "\t", "|", "，", "、", "；", "،", NULL};
static const char *const bullets[] = {"- ", "* ", "+ ", "– ", "— ",  "•",   "◦",      "▪",
                                      "‣",  "·",  "●",  "・", "-\t", "*\t", "\uf0b7", NULL};
static const char *const wrappers[][2] = {
    {"\"", "\""}, {"'", "'"}, {"“", "”"},   {"‘", "’"},   {"„", "“"}, {"„", "”"},
    {"«", "»"},   {"»", "«"}, {"「", "」"}, {"『", "』"}, {"`", "`"}, {"**", "**"},
};
/* These are never part of a word, so they go even without their partners. */
static const char *const strays[] = {"\"", "“", "”", "„", "[", "]", NULL};

static TextSpan after(TextSpan span, size_t count)
{
    return (TextSpan){span.data + count, span.size - count};
}

static bool ends_with(TextSpan span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span.size >= size && span_starts_with(after(span, span.size - size), suffix);
}

/* The length of whichever of the marks begins or ends the span, or 0. */
static size_t mark_at_edge(TextSpan span, const char *const *marks, bool at_end)
{
    while (*marks && !(at_end ? ends_with : span_starts_with)(span, *marks)) marks++;
    return *marks ? strlen(*marks) : 0;
}

static bool is_digit_at(TextSpan span, size_t at)
{
    return at < span.size && span.data[at] >= '0' && span.data[at] <= '9';
}

static TextSpan without_bullet(TextSpan line)
{
    size_t size = 0;
    while (size < 4 && is_digit_at(line, size)) size++;
    static const char *const closings[] = {". ", ") ", ".\t", ")\t", NULL};
    size_t mark = mark_at_edge(after(line, size), size ? closings : bullets, false);
    return mark ? span_trim(after(line, size + mark)) : line;
}

static TextSpan unwrap_once(TextSpan text)
{
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        size_t first = strlen(wrappers[i][0]), last = strlen(wrappers[i][1]);
        if (text.size >= first + last && span_starts_with(text, wrappers[i][0]) &&
            ends_with(text, wrappers[i][1]))
            return span_trim((TextSpan){text.data + first, text.size - first - last});
    }
    text = after(text, mark_at_edge(text, strays, false));
    text.size -= mark_at_edge(text, strays, true);
    return span_trim(text);
}

static TextSpan unwrap(TextSpan text)
{
    text = span_trim(text);
    for (TextSpan inner; (inner = unwrap_once(text)).size < text.size;) text = inner;
    return text;
}

/* Takes what lies before the next separator, which the comma in 1,000 is not. After the last piece,
 * `rest->data` is NULL. */
static TextSpan take_piece(TextSpan *rest, bool minds_quotes)
{
    TextSpan piece = *rest;
    bool quoted = false;
    for (size_t at = 0; at < piece.size; at++) {
        quoted ^= minds_quotes && piece.data[at] == '"';
        size_t size = quoted ? 0 : mark_at_edge(after(piece, at), separators, false);
        bool in_number = piece.data[at] == ',' && at && is_digit_at(piece, at - 1) &&
                         is_digit_at(piece, at + 3) && is_digit_at(piece, at + 1);
        if (!size || in_number) continue;
        *rest = after(piece, at + size);
        return (TextSpan){piece.data, at};
    }
    *rest = (TextSpan){0};
    return piece;
}

static bool has_any(TextSpan text, utf8proc_category_t first, utf8proc_category_t last)
{
    for (size_t at = 0; at < text.size;) {
        int32_t code = 0;
        at += utf8_next(text.data + at, text.size - at, &code);
        utf8proc_category_t category = utf8proc_category(code);
        if (category >= first && category <= last) return true;
    }
    return false;
}

static bool has_letter(TextSpan text)
{
    return has_any(text, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

static void append(PhraseReader *reader, TextSpan phrase)
{
    for (size_t at = 0; at < phrase.size; at++) {
        buffer_append(reader->out, phrase.data + at, 1);
        at += span_starts_with(after(phrase, at), "\"\""); /* as CSV writes a quote */
    }
    buffer_append(reader->out, "", 1);
}

static bool add(PhraseReader *reader, TextSpan phrase, Error *error)
{
    const Lines *lines = &reader->lines;
    if (phrase.size > PHRASE_MAX_BYTES) {
        return FAIL_LINE(error, lines->path, lines->number,
                         "longer than %d bytes; give one name or phrase a line", PHRASE_MAX_BYTES);
    }
    if (++reader->count > PHRASES_MAX_COUNT) {
        return FAIL_LINE(error, lines->path, lines->number, "more than %d phrases; remove some",
                         PHRASES_MAX_COUNT);
    }
    append(reader, phrase);
    return true;
}

/* Keeps a name such as "Washington, D.C." whole too. */
static void add_if_pair(PhraseReader *reader, TextSpan text)
{
    TextSpan rest = text, first = take_piece(&rest, false);
    if (text.size > PHRASE_MAX_BYTES || !rest.data ||
        !span_starts_with(after(text, first.size), ", "))
        return;
    TextSpan second = take_piece(&rest, false);
    if (!rest.data && has_letter(first) && has_letter(second) &&
        unwrap(first).size == span_trim(first).size && !span_has_any(text, "\""))
        append(reader, text);
}

static bool add_line(PhraseReader *reader, TextSpan line, Error *error)
{
    line = without_bullet(line);
    /* Beside words, a bare number is a row's number or a weight. */
    bool has_words = has_letter(line);
    if (!span_has_any(line, "\"")) add_if_pair(reader, line);
    while (line.data) {
        TextSpan cell = unwrap(take_piece(&line, true));
        add_if_pair(reader, cell);
        while (cell.data) {
            TextSpan phrase = unwrap(take_piece(&cell, false));
            bool is_phrase = has_words
                                 ? has_letter(phrase)
                                 : has_any(phrase, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
            if (is_phrase && !add(reader, phrase, error)) return false;
        }
    }
    return true;
}

/* A transcript's JSON, in which `asr edit` has listed what was typed. */
static bool add_corrections(PhraseReader *reader, const char *text, Error *error)
{
    const char *path = reader->lines.path;
    json_t *transcript = json_parse_object(text, strlen(text), path, error);
    const json_t *list = json_object_get(json_object_get(transcript, "edited"), "phrases");
    bool ok = transcript != NULL;
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        TextSpan phrase = {(char *)json_string_value(item), json_string_length(item)};
        ok = !phrase.size || !has_letter(phrase) || add(reader, span_trim(phrase), error);
    }
    json_decref(transcript);
    return ok && (reader->count ||
                  FAIL(error, ASR_ERROR_FORMAT,
                       "%s: holds no corrected names or terms; correct some with 'asr edit', or "
                       "give a list with one on each line",
                       path));
}

static bool is_json_object(const char *text)
{
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    return *text == '{' && text[1 + strspn(text + 1, spaces)] == '"';
}

static bool add_lines(PhraseReader *reader, Error *error)
{
    for (TextSpan line; lines_next_filled(&reader->lines, &line);) {
        if (!add_line(reader, line, error)) return false;
    }
    return reader->count ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: holds no phrases; give a name or phrase on each line, or leave the option out",
                reader->lines.path);
}

bool phrases_read(const char *path, Buffer *phrases, Error *error)
{
    PhraseReader reader = {.out = phrases};
    char *text = lines_load(path, &reader.lines, error);
    bool ok = text && (is_json_object(text) ? add_corrections(&reader, text, error)
                                            : add_lines(&reader, error));
    free(text);
    return ok && buffer_check(phrases, error);
}

bool phrases_parse(const char *text, const char *name, Buffer *phrases, Error *error)
{
    char *copy = text_format(error, "%s", text);
    bool ok = copy && add_lines(&(PhraseReader){{name, copy, 0}, phrases, 0}, error);
    free(copy);
    return ok && buffer_check(phrases, error);
}
