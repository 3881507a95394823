#include "transcript/subtitles/punctuation.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>
#include <wchar.h>

#include "base/text/utf8.h"
#include "text/words.h"

/* In seconds. Speakers hesitate for a second or two within a sentence. */
#define LONG_PAUSE 3.0
#define LONG_CLAUSE 10.0
#define LONGEST_SEGMENT 20.0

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

static bool begins_small(const char *word)
{
    while (*word && !word_character_size(word)) word++;
    int32_t code = 0;
    if (*word) utf8_next(word, strlen(word), &code);
    return utf8proc_category(code) == UTF8PROC_CATEGORY_LL;
}

bool ends_segment(const char *word, const char *next, double pause, double length)
{
    Closure closure = punctuation_after(word);
    if (closure == ENDS_SENTENCE && !begins_small(next)) return true;
    if (pause >= LONG_PAUSE || length >= LONGEST_SEGMENT) return true;
    return length >= LONG_CLAUSE && (closure != ENDS_NOTHING || pause > 0.5);
}
