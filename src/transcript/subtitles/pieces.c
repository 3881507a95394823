#include "transcript/subtitles/pieces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/one_line.h"
#include "text/unspaced.h"
#include "transcript/formats/fields.h"
#include "transcript/subtitles/boundaries.h"
#include "transcript/subtitles/function_words.h"
#include "transcript/subtitles/punctuation.h"

/* What a break costs. Only their order comes from subtitlers' style guides; the sizes were set by
 * reading the cues of interviews and meetings. */
#define AFTER_CLAUSE 0.3
#define BEFORE_CONJUNCTION 0.5
#define BEFORE_PREPOSITION 0.7
#define BETWEEN_WORDS 1.1
#define AFTER_HELPER 1.8
#define WITHIN_PHRASE 2.5
#define WITHIN_WORD 6.0
#define AFTER_DETERMINER 8.0
#define AGAINST_UNICODE 100.0

bool labels_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool push(CuePieces *pieces, CuePiece piece, Error *error)
{
    if (!array_reserve(&pieces->items, &pieces->capacity, pieces->count + 1, sizeof piece, error))
        return false;
    pieces->items[pieces->count++] = piece;
    return true;
}

bool cue_pieces_add(CuePieces *pieces, const asr_word *word, CueVoice voice, Error *error)
{
    bool after_gap = pieces->after_gap || one_line_starts_with_gap(word->text);
    pieces->after_gap = one_line_is_blank(word->text);
    if (pieces->after_gap) return true;
    CuePiece piece = {.start = field_milliseconds(word->start), .voice = voice};
    piece.end = field_milliseconds(fmax(word->start, word->end));
    if (pieces->count) {
        CuePiece *last = &pieces->items[pieces->count - 1];
        piece.begins_turn = !labels_equal(last->voice.label, voice.label);
        piece.is_spaced = after_gap || piece.begins_turn;
        last->ends_line = piece.begins_turn || word->text[strspn(word->text, " ")] == '\n';
    }
    if (piece.is_spaced) buffer_append_text(&pieces->text, " ");
    piece.offset = pieces->text.size;
    field_append_text(&pieces->text, word->text, NULL);
    piece.size = pieces->text.size - piece.offset;
    return buffer_check(&pieces->text, error) && push(pieces, piece, error);
}

static int32_t code_at(const char *text)
{
    int32_t code = 0;
    utf8_next(text, strnlen(text, 4), &code);
    return code;
}

static int32_t code_before(const char *text)
{
    while ((*--text & 0xc0) == 0x80) continue;
    return code_at(text);
}

/* Unicode also allows breaks within a Korean word or an address, which no subtitler makes. */
static bool may_cut(const char *at)
{
    int32_t before = code_before(at);
    return before == ' ' || utf8proc_category(before) == UTF8PROC_CATEGORY_PD ||
           is_unspaced_script(before) || is_unspaced_script(code_at(at));
}

/* The parts share the word's time by their sizes. */
static bool push_parts(CuePieces *parts, CuePiece word, const char *text, const uint8_t *flags,
                       Error *error)
{
    CuePiece part = word;
    for (size_t at = word.offset + 1, end = word.offset + word.size; at <= end; at++) {
        if (at < end && !(flags[at] & BOUNDARY_LINE && may_cut(text + at))) continue;
        bool is_spaced = text[at - 1] == ' ';
        part.size = at - part.offset - is_spaced;
        part.end =
            word.start + (word.end - word.start) * (int64_t)(at - word.offset) / (int64_t)word.size;
        if (!push(parts, part, error)) return false;
        part = (CuePiece){at, .start = part.end, .voice = word.voice, .is_spaced = is_spaced};
    }
    return true;
}

static int measure(const char *text, size_t size, int *characters)
{
    int width = 0;
    for (size_t at = 0; at < size; ++*characters) {
        int32_t code = 0;
        at += utf8_next(text + at, size - at, &code);
        width += utf8proc_charwidth(code);
    }
    return width;
}

static bool is_capital(int32_t code)
{
    return utf8proc_category(code) == UTF8PROC_CATEGORY_LU;
}

static WordClass class_of(const char *text, const CuePiece *piece)
{
    return word_class(text + piece->offset, piece->size, piece->voice.language);
}

/* A preposition that no noun follows belongs to the verb before it, as in "came on for" or "went
 * in." */
static WordClass class_in_context(const char *text, const CuePiece *piece, const CuePiece *end)
{
    WordClass own = class_of(text, piece);
    if (own != WORD_PREPOSITION) return own;
    WordClass following = piece + 1 < end ? class_of(text, piece + 1) : WORD_PLAIN;
    bool is_closed = strchr(".,;?!", text[piece->offset + piece->size - 1]);
    return is_closed || following == WORD_PREPOSITION || following == WORD_CONJUNCTION
               ? WORD_PARTICLE
               : own;
}

/* Between two words with no punctuation. */
static double cost_by_grammar(const char *text, const CuePiece *piece, const CuePiece *end)
{
    const CuePiece *next = piece + 1;
    const char *word = text + piece->offset, *after = text + next->offset;
    WordClass own = class_in_context(text, piece, end);
    WordClass following = class_in_context(text, next, end);
    if (own == WORD_DETERMINER) return AFTER_DETERMINER;
    if (own == WORD_PREPOSITION || own == WORD_CONJUNCTION || following == WORD_PARTICLE)
        return WITHIN_PHRASE;
    if (own == WORD_HELPER) return AFTER_HELPER;
    if (following == WORD_CONJUNCTION) return BEFORE_CONJUNCTION;
    if (following == WORD_PREPOSITION) return BEFORE_PREPOSITION;
    bool is_count = utf8proc_category(code_before(word + piece->size)) == UTF8PROC_CATEGORY_ND;
    bool is_name =
        following == WORD_PLAIN && is_capital(code_at(word)) && is_capital(code_at(after));
    return is_count || is_name ? AFTER_HELPER : BETWEEN_WORDS;
}

/* `word` is the piece as a string, and another piece follows it before `end`. */
static void weigh_break(CuePiece *piece, const CuePiece *end, const char *word, const char *text,
                        const uint8_t *flags)
{
    const CuePiece *next = piece + 1;
    const char *after = text + next->offset;
    Closure closure = punctuation_between(word, after);
    bool is_unspaced = is_unspaced_script(code_before(text + piece->offset + piece->size)) ||
                       is_unspaced_script(code_at(after));
    double cost = 0;
    if (next->begins_turn || next->begins_own_line) {
        piece->ends_sentence = true;
    } else if (!(flags[next->offset] & BOUNDARY_LINE)) {
        cost = AGAINST_UNICODE;
    } else if (closure == ENDS_SENTENCE) {
        piece->ends_sentence = true;
        piece->asks = strchr(word, '?') || strstr(word, "？") || strstr(word, "؟");
    } else if (closure == ENDS_CLAUSE || (is_unspaced && next->is_spaced)) {
        cost = AFTER_CLAUSE;
    } else if (is_abbreviation(word)) {
        cost = AFTER_DETERMINER;
    } else if (!next->is_spaced && !(is_unspaced && flags[next->offset] & BOUNDARY_WORD)) {
        cost = WITHIN_WORD;
    } else {
        cost = cost_by_grammar(text, piece, end);
    }
    piece->break_cost = cost;
}

bool cue_pieces_measure(CuePieces *pieces, Error *error)
{
    const char *text = buffer_text(&pieces->text);
    uint8_t *flags = boundaries_find(text, pieces->text.size, error);
    CuePieces parts = {.text = pieces->text};
    bool ok = flags != NULL;
    for (size_t i = 0; ok && i < pieces->count; i++)
        ok = push_parts(&parts, pieces->items[i], text, flags, error);
    free(pieces->items);
    *pieces = parts;
    const char *guess = NULL;
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].voice.language) continue;
        if (!guess) guess = language_by_function_words(text);
        parts.items[i].voice.language = guess;
    }
    Buffer word = {0};
    for (size_t i = 0; ok && i < parts.count; i++) {
        CuePiece *piece = &parts.items[i];
        const char *label = piece->voice.label;
        piece->width = measure(text + piece->offset, piece->size, &piece->characters);
        piece->label_width = label ? measure(label, strlen(label), &(int){0}) : 0;
        buffer_truncate(&word, 0);
        buffer_append(&word, text + piece->offset, piece->size);
        ok = buffer_check(&word, error);
        if (ok && i + 1 < parts.count)
            weigh_break(piece, parts.items + parts.count, word.data, text, flags);
    }
    buffer_free(&word);
    free(flags);
    return ok;
}

void cue_pieces_free(CuePieces *pieces)
{
    buffer_free(&pieces->text);
    free(pieces->items);
    *pieces = (CuePieces){0};
}
