#include "transcript/subtitles/punctuation.h"

#include <ctype.h>
#include <string.h>
#include <wchar.h>

#include "base/text/utf8.h"
#include "text/words.h"

static bool is_abbreviation(const char *word)
{
    static const char *const titles[] = {"Mr.", "Mrs.", "Ms.", "Dr.", "Prof.", "St."};
    while (*word && !word_character_size(word)) word++;
    for (size_t i = 0; i < COUNT_OF(titles); i++) {
        if (strcmp(word, titles[i]) == 0) return true;
    }
    return isupper((unsigned char)*word) && *word != 'I' && strcmp(word + 1, ".") == 0;
}

Closure punctuation_after(const char *word)
{
    if (is_abbreviation(word)) return ENDS_NOTHING;
    Closure closure = ENDS_NOTHING;
    for (const char *end = word + strlen(word); word < end;) {
        int32_t code = 0;
        if (word_character_size(word)) closure = ENDS_NOTHING;
        word += utf8_next(word, (size_t)(end - word), &code);
        if (wcschr(L".!?…。！？؟۔।։።။។", code)) closure = ENDS_SENTENCE;
        if (wcschr(L",;:–—，、；：،؛", code)) closure = ENDS_CLAUSE;
    }
    return closure;
}
