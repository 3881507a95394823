#include "transcript/subtitles/boundaries.h"

#include <stdlib.h>
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "base/text/utf8.h"

static bool has_kana(const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        int32_t code = 0;
        at += utf8_next(text + at, size - at, &code);
        if (uscript_hasScript(code, USCRIPT_HIRAGANA) && u_isalpha(code)) return true;
    }
    return false;
}

/* Like ICU's own functions, it does nothing after a failure. */
static void mark(UText *text, UBreakIteratorType type, const char *locale, uint8_t flag,
                 uint8_t *flags, UErrorCode *status)
{
    UBreakIterator *breaks = ubrk_open(type, locale, NULL, 0, status);
    if (U_FAILURE(*status)) return;
    ubrk_setUText(breaks, text, status);
    for (int32_t at; U_SUCCESS(*status) && (at = ubrk_next(breaks)) != UBRK_DONE;)
        flags[at] |= flag;
    ubrk_close(breaks);
}

uint8_t *boundaries_find(const char *text, size_t size, Error *error)
{
    uint8_t *flags = allocate(size + 1, 1, error);
    if (!flags) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    UText *view = utext_openUTF8(NULL, text, (int64_t)size, &status);
    /* The strict rules keep a small kana and a long vowel's mark with their syllable. */
    mark(view, UBRK_LINE, "en@lb=strict", BOUNDARY_LINE, flags, &status);
    if (has_kana(text, size)) {
        mark(view, UBRK_LINE, "ja@lb=strict;lw=phrase", BOUNDARY_WORD, flags, &status);
    } else {
        mark(view, UBRK_WORD, "en", BOUNDARY_WORD, flags, &status);
    }
    utext_close(view);
    if (U_SUCCESS(status)) return flags;
    error_set(error, ASR_ERROR_MEMORY, "ICU cannot break lines: %s", u_errorName(status));
    free(flags);
    return NULL;
}
