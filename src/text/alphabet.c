#include "text/alphabet.h"

#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"

AlphabetKind alphabet_of_text(const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        int32_t code = 0;
        at += utf8_next(text + at, size - at, &code);
        if (!utf8proc_islower(code) && !utf8proc_isupper(code)) continue;
        if (code < 0x250) return ALPHABET_LATIN;
        if (code >= 0x370 && code < 0x400) return ALPHABET_GREEK;
        return code >= 0x400 && code < 0x530 ? ALPHABET_CYRILLIC : ALPHABET_NONE;
    }
    return ALPHABET_NONE;
}

AlphabetKind alphabet_of_language(const char *code)
{
    static const char *const languages[] = {
        [ALPHABET_LATIN] = "cs da de en es et fi fr hr hu it lt lv mt nl pl pt ro sk sl sv",
        [ALPHABET_GREEK] = "el",
        [ALPHABET_CYRILLIC] = "bg ru uk",
    };
    for (AlphabetKind one = ALPHABET_LATIN; strlen(code) == 2 && one <= ALPHABET_CYRILLIC; one++) {
        if (strstr(languages[one], code)) return one;
    }
    return ALPHABET_NONE;
}
