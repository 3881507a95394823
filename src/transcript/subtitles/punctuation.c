#include "transcript/subtitles/punctuation.h"

#include <string.h>
#include <utf8proc.h>
#include <wchar.h>

#include "base/text/utf8.h"
#include "text/words.h"

/* In seconds. Speakers hesitate for a second or two within a sentence. */
#define LONG_PAUSE 3.0
#define LONG_CLAUSE 10.0
#define LONGEST_SEGMENT 20.0

bool is_abbreviation(const char *word)
{
    /* Only those that come before a name, and seldom end a sentence, in any of several languages.
     */
    static const char titles[] =
        " Mr. Mrs. Ms. Mx. Messrs. Dr. Drs. Prof. St. Mt. Rev. Fr. Hon. Gen. Col. Capt. Lt. Sgt. "
        "Sen. Rep. Gov. Pres. vs. e.g. i.e. Hr. Nr. bzw. ca. z.B. Mme. Mlle. Sr. Sra. Srta. Dra. "
        "Sig. Dott. Dhr. Mevr. ул. ";
    if (strrchr(word, ' ')) word = strrchr(word, ' ');
    while (*word && !word_character_size(word)) word++;
    size_t size = strlen(word);
    char key[16];
    if (!size || word[size - 1] != '.' || size + 3 > sizeof key) return false;
    snprintf(key, sizeof key, " %s ", word);
    int32_t first = 0;
    bool is_one_letter = utf8_next(word, size, &first) + 1 == size;
    return strstr(titles, key) ||
           (is_one_letter && first != 'I' && utf8proc_category(first) == UTF8PROC_CATEGORY_LU);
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
    if (*word) utf8_next(word, strnlen(word, 4), &code);
    /* Georgian has only small letters. */
    return utf8proc_category(code) == UTF8PROC_CATEGORY_LL && utf8proc_totitle(code) != code;
}

Closure punctuation_between(const char *word, const char *next)
{
    Closure closure = punctuation_after(word);
    return closure == ENDS_SENTENCE && begins_small(next) ? ENDS_CLAUSE : closure;
}

bool ends_segment(const char *word, const char *next, double pause, double length)
{
    Closure closure = punctuation_between(word, next);
    if (closure == ENDS_SENTENCE) return true;
    if (pause >= LONG_PAUSE || length >= LONGEST_SEGMENT) return true;
    return length >= LONG_CLAUSE && (closure != ENDS_NOTHING || pause > 0.5);
}
