/* Divides the user's text into words and segments, and changes nothing but its white space. */
#include "align/reference.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/unspaced.h"
#include "text/words.h"
#include "transcript/documents/labels.h"
#include "transcript/subtitles/punctuation.h"

/* In characters. A longer line has a segment for each sentence. */
enum { LONG_LINE = 160 };

/* In words. A bracket that is open for longer is a slip of the pen. */
enum { LONGEST_ASIDE = 100 };

/* The size of the first word. Punctuation goes with the word before it, unless it opens something
 * or is joined to the next. */
static size_t measure_word(const char *text, size_t size)
{
    size_t cut = 0; /* where the next word would begin, if not at its first letter */
    bool has_letter = false, stands_apart = false, spaced = false, opened = false;
    for (size_t at = 0, length = 0; at < size; at += length) {
        int32_t code = 0;
        length = utf8_next(text + at, size - at, &code);
        utf8proc_category_t category = utf8proc_category(code);
        if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) continue;
        if (word_character_size(text + at)) {
            bool unspaced = is_unspaced_script(code);
            if (has_letter && (spaced || stands_apart || unspaced)) return cut ? cut : at;
            has_letter = true;
            stands_apart = unspaced;
            spaced = opened = false;
            cut = 0;
        } else if (code == ' ') {
            if (!opened) cut = at;
            spaced = true;
        } else if (category == UTF8PROC_CATEGORY_PS || category == UTF8PROC_CATEGORY_PI) {
            if (!cut) cut = at;
            opened = spaced;
        }
    }
    return size;
}

static bool add_word(Reference *reference, const char *text, size_t size, Error *error)
{
    if (!array_reserve(&reference->words, &reference->word_capacity, reference->word_count + 1,
                       sizeof *reference->words, error) ||
        !array_reserve(&reference->origins, &reference->origin_capacity, reference->word_count + 1,
                       sizeof *reference->origins, error))
        return false;
    char *word = text_format(error, "%.*s", (int)size, text);
    if (!word) return false;
    reference->origins[reference->word_count] = (WordOrigin){0};
    reference->words[reference->word_count++] = (asr_word){.text = word};
    return spelling_add(&reference->given, word, 0, 0, error);
}

bool reference_ends_sentence(const Reference *reference, size_t index)
{
    if (index + 1 == reference->word_count) return true;
    const asr_word *word = &reference->words[index], *following = word + 1;
    const char *text = following->text + (following->text[0] == ' ');
    int32_t initial = 0;
    utf8_next(text, strlen(text), &initial);
    return punctuation_after(word->text) == ENDS_SENTENCE &&
           utf8proc_category(initial) != UTF8PROC_CATEGORY_LL;
}

bool reference_add_line(Reference *reference, TextSpan line, Error *error)
{
    Buffer text = {0};
    while (line.size) {
        TextSpan piece = span_take_word(&line);
        buffer_append_text(&text, " ");
        buffer_append(&text, piece.data, piece.size);
    }
    size_t first_word = reference->word_count, first_character = reference->given.length;
    bool ok = buffer_check(&text, error);
    for (size_t at = 0, size = 0; ok && at < text.size; at += size) {
        size = measure_word(text.data + at, text.size - at);
        ok = add_word(reference, text.data + at, size, error);
    }
    buffer_free(&text);
    bool is_long = reference->given.length - first_character > LONG_LINE;
    for (size_t end = first_word + 1; ok && end <= reference->word_count; end++) {
        if (end == reference->word_count ||
            (is_long && reference_ends_sentence(reference, end - 1)))
            buffer_append(&reference->ends, &end, sizeof end);
    }
    return ok && buffer_check(&reference->ends, error);
}

bool reference_add_cue(Reference *reference, const Cue *cue, Error *error)
{
    size_t first = reference->word_count;
    if (!reference_add_line(reference, span_trim((TextSpan){cue->text, strlen(cue->text)}), error))
        return false;
    for (size_t i = first; i < reference->word_count; i++) {
        reference->origins[i].source = cue;
        if (cue->is_aside) reference->origins[i].role = WORD_HEADING;
    }
    return true;
}

static Seam seam_before(const Reference *reference, size_t index)
{
    if (!index) return SEAM_EDGE;
    const char *text = reference->words[index].text;
    bool begins_sentence = reference_ends_sentence(reference, index - 1);
    if (reference->words[index - 1].next) return begins_sentence ? SEAM_SENTENCE : SEAM_NONE;
    const Cue *source = reference->origins[index].source;
    if (source && source == reference->origins[index - 1].source) return SEAM_SENTENCE;
    return span_begins_small((TextSpan){(char *)text, strlen(text)}) ? SEAM_WRAP : SEAM_LINE;
}

static const struct {
    const char *opener, *closer;
    WordRole role;
} brackets[] = {
    {"[", "]", WORD_NOTE},   {"【", "】", WORD_NOTE}, {"{", "}", WORD_NOTE},
    {"<", ">", WORD_NOTE},   {"(", ")", WORD_REMARK}, {"（", "）", WORD_REMARK},
    {"*", "*", WORD_REMARK},
};

static bool has_letter(const char *text)
{
    return span_has_word((TextSpan){(char *)text, strlen(text)});
}

/* The end of the aside that a bracket opens in the word at `first`, or 0. "[T]he" is none. */
static size_t find_aside(const Reference *reference, size_t first, size_t bracket)
{
    const char *text = reference->words[first].text;
    const char *opened = strstr(text, brackets[bracket].opener);
    if (!opened || span_has_word((TextSpan){(char *)text, (size_t)(opened - text)})) return 0;
    text = opened + strlen(brackets[bracket].opener);
    if (*text == ' ' && strchr("<*", *opened)) return 0;
    for (size_t i = first; i < reference->word_count && i < first + LONGEST_ASIDE; i++) {
        if (i > first) text = reference->words[i].text;
        const char *closed = strstr(text, brackets[bracket].closer);
        if (closed) return has_letter(closed) ? 0 : i + 1;
        if (i > first && strstr(text, brackets[bracket].opener)) break;
    }
    return 0;
}

static void mark_asides(Reference *reference)
{
    WordOrigin *origins = reference->origins;
    for (size_t i = 0, end = 0; i < reference->word_count; i++) {
        if (i < end) continue;
        bool follows_aside = i && i == end;
        if (!has_letter(reference->words[i].text)) origins[i].role = WORD_NOTE;
        for (size_t kind = 0; end <= i && kind < COUNT_OF(brackets); kind++) {
            end = find_aside(reference, i, kind);
            for (size_t k = i; k < end; k++) origins[k].role = brackets[kind].role;
        }
        if ((follows_aside || end > i) && origins[i].seam < SEAM_SENTENCE)
            origins[i].seam = SEAM_SENTENCE;
    }
}

/* Words are linked only now, since their array moves as it grows. */
void reference_finish(Reference *reference)
{
    const size_t *ends = (const size_t *)reference->ends.data;
    size_t count = reference->ends.size / sizeof *ends;
    for (size_t i = 0, first = 0; i < count; first = ends[i++]) {
        for (size_t k = first; k + 1 < ends[i]; k++)
            reference->words[k].next = &reference->words[k + 1];
    }
    for (size_t i = 0; i < reference->word_count; i++)
        reference->origins[i].seam = seam_before(reference, i);
    if (reference->is_script) mark_asides(reference);
}

double reference_matched_letters(const Reference *reference, size_t first, size_t end)
{
    double letters = 0;
    for (size_t i = first; i < end; i++)
        letters += reference->words[i].probability * (double)reference->given.words[i].letters;
    return letters;
}

void reference_add_hypothesis(Reference *reference, const asr_segment *segment)
{
    for (const asr_word *word = segment->words; word; word = word->next) {
        /* Gibberish that the normaliser refuses would match nothing anyway. */
        Error error;
        if (!spelling_add(&reference->heard, word->text, word->start, word->end, &error))
            reference->out_of_memory |= error.status == ASR_ERROR_MEMORY;
    }
}

void reference_free(Reference *reference)
{
    for (size_t i = 0; i < reference->word_count; i++) free((char *)reference->words[i].text);
    free(reference->words);
    free(reference->origins);
    free(reference->content);
    free(reference->retimed);
    cues_free(&reference->lines);
    cues_free(&reference->cues);
    buffer_free(&reference->missed);
    buffer_free(&reference->ends);
    spelling_free(&reference->given);
    spelling_free(&reference->heard);
}
