#include "align/spelling.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/normalize/normalize.h"

/* "250" is said as fifteen letters are. */
enum { LETTERS_IN_DIGIT = 5, LETTERS_IN_SYLLABLE = 3 };

bool is_syllable(int32_t code)
{
    return utf8proc_charwidth(code) == 2;
}

static size_t letters_of(int32_t code)
{
    if (code >= '0' && code <= '9') return LETTERS_IN_DIGIT;
    return is_syllable(code) ? LETTERS_IN_SYLLABLE : code != ' ';
}

bool spelling_add(SpelledText *spelling, const char *word, double start, double end, Error *error)
{
    char *plain = text_normalize(NORMALIZE_BASIC, word, error);
    if (!plain) return false;
    size_t size = strlen(plain);
    buffer_append_text(&spelling->text, word);
    bool ok = buffer_check(&spelling->text, error) &&
              array_reserve(&spelling->words, &spelling->capacity, spelling->count + 1,
                            sizeof *spelling->words, error) &&
              array_reserve(&spelling->characters, &spelling->length_capacity,
                            spelling->length + size + 1, sizeof *spelling->characters, error);
    if (ok) {
        if (size && *word == ' ') spelling->characters[spelling->length++] = ' ';
        size_t first = spelling->length, letters = 0;
        for (size_t at = 0; at < size;) {
            int32_t code = 0;
            at += utf8_next(plain + at, size - at, &code);
            spelling->characters[spelling->length++] = (uint32_t)code;
            letters += letters_of(code);
        }
        spelling->words[spelling->count++] =
            (SpelledWord){first, spelling->length, start, end, letters, spelling->text.size};
    }
    free(plain);
    return ok;
}

const SpelledWord *spelling_word_at(const SpelledText *spelling, size_t place)
{
    size_t low = 0, high = spelling->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spelling->words[middle].end > place) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return &spelling->words[low];
}

size_t spelling_letters(const SpelledText *spelling, size_t first, size_t end)
{
    size_t letters = 0;
    for (size_t i = first; i < end; i++) letters += spelling->words[i].letters;
    return letters;
}

void spelling_free(SpelledText *spelling)
{
    buffer_free(&spelling->text);
    free(spelling->characters);
    free(spelling->words);
    *spelling = (SpelledText){0};
}
