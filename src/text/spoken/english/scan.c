#include "text/spoken/english/scan.h"

#include <string.h>
#include <strings.h>

#include "text/words.h"

bool scan_is_one_of(char letter, const char *set)
{
    return letter && strchr(set, letter);
}

bool scan_follows(const char *text, const char *at, const char *set)
{
    return at > text && scan_is_one_of(at[-1], set);
}

ScannedWord scan_word(const char *at)
{
    return (ScannedWord){at, strspn(at, LETTERS DIGITS)};
}

ScannedWord scan_word_before(const char *text, const char *at)
{
    if (!scan_follows(text, at, " ")) return (ScannedWord){at, 0};
    const char *end = --at;
    while (scan_follows(text, at, LETTERS DIGITS)) at--;
    return (ScannedWord){at, (size_t)(end - at)};
}

bool scan_is_capitalised(ScannedWord word)
{
    return word.size && scan_is_one_of(*word.at, CAPITALS);
}

bool scan_is_listed(const char *list, ScannedWord word)
{
    for (list++; *list; list += strcspn(list, " ") + 1) {
        if (strcspn(list, " ") == word.size && strncasecmp(list, word.at, word.size) == 0)
            return true;
    }
    return false;
}

const char *scan_past(const char *at, const char *word)
{
    size_t size = strlen(word);
    return strncmp(at, word, size) == 0 && !word_character_size(at + size) ? at + size : NULL;
}

const char *scan_past_pattern(const char *at, const char *pattern)
{
    for (; *pattern; at++, pattern++) {
        if (*pattern == '0' ? !scan_is_one_of(*at, DIGITS) : *at != *pattern) return NULL;
    }
    return scan_is_one_of(*at, DIGITS) ? NULL : at;
}
