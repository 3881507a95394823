#include "prepare/spoken_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/lines.h"
#include "base/text/utf8.h"
#include "text/interner.h"
#include "text/words.h"
#include "transcript/readers/cue_markup.h"

enum { LONGEST_TAG = 60, MOST_TAG_WORDS = 3 };

/* Captions that roll up follow one another at once, and some last only a moment. */
#define ROLLING_SECONDS 0.05

typedef struct {
    Cleaning cleaning;
    Interner seen, repeated; /* of what may be speakers' tags */
    Buffer last_line;        /* of the cue before */
    double last_end;
} Cleaner;

/* Zero-width spaces and joiners are left alone, since some scripts are spelled with them. */
static bool is_invisible(int32_t code)
{
    return code == 0xad || code == 0x200e || code == 0x200f || code == 0x2060 || code == 0xfeff ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Appends the words, with one space before each unless `out` is empty. */
static void append_words(Buffer *out, TextSpan text)
{
    bool spaced = true;
    for (size_t at = 0, size = 0; at < text.size; at += size) {
        int32_t code = 0;
        size = utf8_next(text.data + at, text.size - at, &code);
        utf8proc_category_t kind = utf8proc_category(code);
        if (kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_CC) {
            spaced = true;
        } else if (!is_invisible(code)) {
            if (spaced && out->size) buffer_append_text(out, " ");
            buffer_append(out, text.data + at, size);
            spaced = false;
        }
    }
}

static TextSpan span_of(const char *text)
{
    return (TextSpan){(char *)text, strlen(text)};
}

static bool has_word(TextSpan text)
{
    for (size_t at = 0, size = 0; at < text.size; at += size) {
        int32_t code = 0;
        size = utf8_next(text.data + at, text.size - at, &code);
        if (word_character_size(text.data + at)) return true;
    }
    return false;
}

static bool has_small_letter(TextSpan text)
{
    for (size_t at = 0; at < text.size;) {
        int32_t code = 0;
        at += utf8_next(text.data + at, text.size - at, &code);
        if (utf8proc_category(code) == UTF8PROC_CATEGORY_LL) return true;
    }
    return false;
}

/* Frees `*text`, and empties the buffer into its place. */
static bool replace(char **text, Buffer *with, Error *error)
{
    char *taken = buffer_take(with, error);
    buffer_free(with);
    if (!taken) return false;
    free(*text);
    *text = taken;
    return true;
}

/* Until the cue is finished, its speaker is a line for each name. */
static bool strip_cue(Cue *cue, Cleaning cleaning, Error *error)
{
    Buffer text = {0}, voices = {0};
    if (cue->speaker) append_words(&voices, span_of(cue->speaker));
    buffer_append_text(&voices, "\n");
    bool ok = true;
    if (cleaning.is_subtitle) {
        strip_markup(cue->text, &text, &voices, &cue->doubt);
        ok = replace(&cue->text, &text, error);
    }
    if (ok && !cleaning.verbatim) {
        strip_notes(cue->text, cleaning.is_subtitle, &text, &cue->doubt);
        ok = replace(&cue->text, &text, error);
    }
    ok = ok && replace(&cue->speaker, &voices, error);
    buffer_free(&voices);
    return ok;
}

/* Drops a dash or >> for a new speaker, or the colon of a tag that was in brackets. */
static bool take_turn_sign(TextSpan *line)
{
    static const char *const signs[] = {">>>", ">>", "--", "-", "–", "—", ":"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (!span_starts_with(*line, signs[i])) continue;
        TextSpan rest = {line->data + strlen(signs[i]), line->size - strlen(signs[i])};
        if (rest.size && *rest.data >= '0' && *rest.data <= '9') return false; /* a minus */
        *line = span_trim(rest);
        return true;
    }
    return false;
}

/* A few words that begin with capitals or are numbers, before a colon. Empty if there are none. */
static TextSpan find_tag(TextSpan line, TextSpan *rest)
{
    *rest = line;
    TextSpan tag = span_trim(span_take_cell(rest, ':'));
    if (!rest->data || tag.size > LONGEST_TAG || (rest->size && *rest->data != ' ') ||
        span_has_any(tag, ",!?\""))
        return (TextSpan){0};
    *rest = span_trim(*rest);
    TextSpan words = tag;
    for (int count = 0; words.size; count++) {
        TextSpan word = span_take_word(&words);
        int32_t initial = 0;
        utf8_next(word.data, word.size, &initial);
        bool is_number = count && (initial == '#' || (initial >= '0' && initial <= '9'));
        if (count == MOST_TAG_WORDS ||
            (!is_number && utf8proc_category(initial) != UTF8PROC_CATEGORY_LU))
            return (TextSpan){0};
    }
    return tag;
}

static bool count_tags(Cleaner *cleaner, const Cue *cue, Error *error)
{
    for (TextSpan lines = span_of(cue->text), rest; lines.data;) {
        TextSpan line = span_trim(span_take_cell(&lines, '\n'));
        take_turn_sign(&line);
        TextSpan tag = find_tag(line, &rest);
        if (!tag.size) continue;
        bool is_new = interner_find(&cleaner->seen, tag.data, tag.size) < 0;
        if (interner_add(is_new ? &cleaner->seen : &cleaner->repeated, tag.data, tag.size, error) <
            0)
            return false;
    }
    return true;
}

/* "Remember: ..." is speech, so a tag must come again, stand out in capitals, or be a label. */
static bool is_speaker(const Cleaner *cleaner, TextSpan tag, TextSpan rest)
{
    return interner_find(&cleaner->repeated, tag.data, tag.size) >= 0 ||
           (!has_small_letter(tag) && (!rest.size || has_small_letter(rest))) ||
           span_starts_with(tag, "Speaker ") ||
           (cleaner->cleaning.is_subtitle && span_starts_with(tag, "Channel "));
}

/* Whether the line is one that was already shown, and has only moved up. */
static bool has_rolled(const Cleaner *cleaner, const Cue *cue, TextSpan line, TextSpan later_lines)
{
    return cleaner->cleaning.is_subtitle &&
           fabs(cue->start - cleaner->last_end) < ROLLING_SECONDS &&
           span_equals(line, span_of(buffer_text(&cleaner->last_line))) &&
           (has_word(later_lines) || cue->end - cue->start < ROLLING_SECONDS);
}

/* Adds a line to `voices` for each tag, and "?" for a turn that has none. */
static void join_lines(Cleaner *cleaner, const Cue *cue, Buffer *text, Buffer *voices)
{
    TextSpan last = span_of("");
    bool is_named = has_word(span_of(buffer_text(voices)));
    for (TextSpan lines = span_of(cue->text); lines.data;) {
        TextSpan line = span_trim(span_take_cell(&lines, '\n')), rest;
        if (!line.size) continue;
        bool is_repeat = !last.size && has_rolled(cleaner, cue, line, lines);
        last = line;
        if (is_repeat) continue;
        if (!cleaner->cleaning.verbatim) {
            bool is_turn = take_turn_sign(&line);
            TextSpan tag = find_tag(line, &rest);
            if (tag.size && is_speaker(cleaner, tag, rest)) {
                if (text->size && !is_named) buffer_append_text(voices, "?\n");
                is_named = true;
                buffer_printf(voices, "%.*s\n", (int)tag.size, tag.data);
                line = rest;
            } else if (is_turn && text->size) {
                buffer_append_text(voices, "?\n");
            }
        }
        if (has_word(line) || text->size) append_words(text, line);
    }
    buffer_truncate(&cleaner->last_line, 0);
    buffer_append(&cleaner->last_line, last.data, last.size);
    cleaner->last_end = cue->end;
}

/* Leaves `speaker` empty unless all the names agree. */
static void choose_speaker(TextSpan voices, Buffer *speaker)
{
    TextSpan only = {0};
    while (voices.data) {
        TextSpan name = span_trim(span_take_cell(&voices, '\n'));
        if (!name.size) continue;
        if (only.size && !span_equals(only, name)) return;
        only = name;
    }
    if (has_word(only)) append_words(speaker, only);
}

static bool finish_cue(Cleaner *cleaner, Cue *cue, Error *error)
{
    Buffer text = {0}, voices = {0}, speaker = {0};
    buffer_append_text(&voices, cue->speaker);
    join_lines(cleaner, cue, &text, &voices);
    choose_speaker(span_of(buffer_text(&voices)), &speaker);
    free(cue->speaker);
    cue->speaker = NULL;
    bool ok = buffer_check(&voices, error) && buffer_check(&cleaner->last_line, error) &&
              buffer_check(&speaker, error) && replace(&cue->text, &text, error) &&
              (!speaker.size || replace(&cue->speaker, &speaker, error));
    buffer_free(&text);
    buffer_free(&voices);
    buffer_free(&speaker);
    return ok;
}

static void remove_wordless(Cues *cues)
{
    size_t kept = 0;
    for (size_t i = 0; i < cues->count; i++) {
        if (has_word(span_of(cues->items[i].text))) {
            cues->items[kept++] = cues->items[i];
        } else {
            cue_free(&cues->items[i]);
        }
    }
    cues->count = kept;
}

bool cues_keep_spoken(Cues *cues, Cleaning cleaning, Error *error)
{
    Cleaner cleaner = {.cleaning = cleaning};
    bool ok = true;
    for (size_t i = 0; ok && i < cues->count; i++) {
        ok = strip_cue(&cues->items[i], cleaning, error) &&
             count_tags(&cleaner, &cues->items[i], error);
    }
    for (size_t i = 0; ok && i < cues->count; i++)
        ok = finish_cue(&cleaner, &cues->items[i], error);
    if (ok) remove_wordless(cues);
    interner_free(&cleaner.seen);
    interner_free(&cleaner.repeated);
    buffer_free(&cleaner.last_line);
    return ok;
}
