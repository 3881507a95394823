/* Divides the user's text into words and segments, and changes nothing but its white space. */
#include "align/reference.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/unspaced.h"
#include "text/words.h"
#include "transcript/subtitles/punctuation.h"

/* In characters. A longer line has a segment for each sentence. */
enum { LONG_LINE = 160 };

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
                       sizeof *reference->words, error))
        return false;
    char *word = text_format(error, "%.*s", (int)size, text);
    if (!word) return false;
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

/* Words are linked only now, since their array moves as it grows. */
void reference_finish(Reference *reference)
{
    const size_t *ends = (const size_t *)reference->ends.data;
    size_t count = reference->ends.size / sizeof *ends;
    for (size_t i = 0, first = 0; i < count; first = ends[i++]) {
        for (size_t k = first; k + 1 < ends[i]; k++)
            reference->words[k].next = &reference->words[k + 1];
    }
}

bool reference_read(Reference *reference, const char *path, Error *error)
{
    Lines lines;
    char *content = lines_load(path, &lines, error);
    if (!content) return false;
    bool ok = true;
    for (TextSpan line; ok && lines_next_filled(&lines, &line);) {
        ok = reference_add_line(reference, line, error);
        if (!ok) error_prefix(error, "%s:%zu", lines.path, lines.number);
    }
    if (ok && !reference->given.length) {
        ok = FAIL(error, ASR_ERROR_FORMAT, "%s: holds no words; give the recording's transcript",
                  lines.path);
    }
    if (ok) reference_finish(reference);
    free(content);
    return ok;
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
    buffer_free(&reference->ends);
    spelling_free(&reference->given);
    spelling_free(&reference->heard);
}
