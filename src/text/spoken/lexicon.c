#include "text/spoken/lexicon.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/lines.h"
#include "text/spoken/spoken_form.h"

/* As in "read(2)". */
static TextSpan without_variant(TextSpan word)
{
    const char *bracket = memchr(word.data, '(', word.size);
    if (bracket && bracket > word.data && word.data[word.size - 1] == ')')
        word.size = (size_t)(bracket - word.data);
    return word;
}

static bool add_word(Lexicon *lexicon, TextSpan word, Error *error)
{
    bool ascii = true;
    for (size_t i = 0; i < word.size; i++) {
        ascii &= (unsigned char)word.data[i] < 0x80;
        if (word.data[i] >= 'A' && word.data[i] <= 'Z') word.data[i] += 'a' - 'A';
    }
    if (ascii) return interner_add(&lexicon->words, word.data, word.size, error) >= 0;
    char *folded = spoken_fold(word.data, word.size, error);
    for (char *curly; folded && (curly = strstr(folded, "’"));) {
        *curly = '\'';
        memmove(curly + 1, curly + 3, strlen(curly + 3) + 1);
    }
    bool ok = folded && interner_add(&lexicon->words, folded, strlen(folded), error) >= 0;
    free(folded);
    return ok;
}

/* Kaldi's and Montreal's lexicons have these before the phonemes, which in X-SAMPA may be digits.
 */
static TextSpan without_probabilities(TextSpan phonemes)
{
    for (TextSpan rest = phonemes; rest.size;) {
        TextSpan field = span_take_word(&rest);
        if (*field.data == '.' || strspn(field.data, "0123456789.") != field.size) break;
        if (span_has_any(field, ".")) phonemes = rest;
    }
    return phonemes;
}

static bool read_line(Lexicon *lexicon, const Lines *lines, TextSpan line, Error *error)
{
    if (line.data[0] == '#' || span_starts_with(line, ";;;")) return true;
    if (line.size > LEXICON_MAX_LINE_BYTES) {
        return FAIL_LINE(error, lines->path, lines->number,
                         "longer than %d bytes; expected a word and its phonemes",
                         LEXICON_MAX_LINE_BYTES);
    }
    TextSpan written = span_take_word(&line), word = without_variant(written);
    line = without_probabilities(line);
    if (!line.size || line.data[0] == '#') {
        return FAIL_LINE(error, lines->path, lines->number,
                         "%.*s has no phonemes; write them after it, with spaces between",
                         (int)word.size, word.data);
    }
    int32_t known = lexicon->words.count;
    if (!add_word(lexicon, word, error)) return false;
    if (lexicon->words.count == known) {
        if (word.size == written.size) lexicon->repeating_line = lines->number;
        return true;
    }
    buffer_append(&lexicon->starts, &lexicon->phonemes.size, sizeof(size_t));
    while (line.size && line.data[0] != '#') {
        TextSpan phoneme = span_take_word(&line);
        buffer_append(&lexicon->phonemes, phoneme.data, phoneme.size);
        buffer_append(&lexicon->phonemes, line.size && line.data[0] != '#' ? " " : "", 1);
    }
    return true;
}

bool lexicon_read(Lexicon *lexicon, const char *path, Error *error)
{
    Lines lines;
    char *text = lines_load(path, &lines, error);
    bool ok = text;
    for (TextSpan line; ok && lines_next_filled(&lines, &line);)
        ok = read_line(lexicon, &lines, line, error);
    free(text);
    return ok && buffer_check(&lexicon->phonemes, error) && buffer_check(&lexicon->starts, error) &&
           (lexicon->words.count ||
            FAIL(error, ASR_ERROR_FORMAT, "%s: no words; list them, each with its phonemes", path));
}

static const char *phonemes_of(const Lexicon *lexicon, int32_t word)
{
    return lexicon->phonemes.data + ((const size_t *)lexicon->starts.data)[word];
}

const char *lexicon_find(const Lexicon *lexicon, const char *word, size_t size)
{
    int32_t found = interner_find(&lexicon->words, word, size);
    return found < 0 ? NULL : phonemes_of(lexicon, found);
}

void lexicon_write(const Lexicon *lexicon, Buffer *out)
{
    for (int32_t i = 0; i < lexicon->words.count; i++) {
        size_t size = 0;
        const char *word = interner_get(&lexicon->words, i, &size);
        if (size) buffer_printf(out, "%.*s\t%s\n", (int)size, word, phonemes_of(lexicon, i));
    }
}

void lexicon_free(Lexicon *lexicon)
{
    interner_free(&lexicon->words);
    buffer_free(&lexicon->phonemes);
    buffer_free(&lexicon->starts);
}
