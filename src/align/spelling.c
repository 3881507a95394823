#include "align/spelling.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "text/normalize/normalize.h"

bool spelling_add(SpelledText *spelling, const char *word, double start, double end, Error *error)
{
    char *plain = text_normalize(NORMALIZE_BASIC, word, error);
    if (!plain) return false;
    size_t size = strlen(plain);
    bool ok = array_reserve(&spelling->words, &spelling->capacity, spelling->count + 1,
                            sizeof *spelling->words, error) &&
              array_reserve(&spelling->characters, &spelling->length_capacity,
                            spelling->length + size + 1, sizeof *spelling->characters, error);
    if (ok) {
        if (size && *word == ' ') spelling->characters[spelling->length++] = ' ';
        size_t first = spelling->length;
        for (size_t at = 0; at < size;) {
            int32_t code = 0;
            at += utf8_next(plain + at, size - at, &code);
            spelling->characters[spelling->length++] = (uint32_t)code;
        }
        spelling->words[spelling->count++] = (SpelledWord){first, spelling->length, start, end};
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

void spelling_free(SpelledText *spelling)
{
    free(spelling->characters);
    free(spelling->words);
    *spelling = (SpelledText){0};
}
