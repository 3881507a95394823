#include "text/words.h"

#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"

size_t word_character_size(const char *text)
{
    if (!*text) return 0;
    int32_t code = 0;
    size_t size = utf8_next(text, strnlen(text, 4), &code);
    utf8proc_category_t category = utf8proc_category(code);
    /* Characters newer than utf8proc's tables are kept, so that errors in them still count. */
    bool unknown = code >= 0 && category == UTF8PROC_CATEGORY_CN;
    bool in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    return in_word || unknown ? size : 0;
}

void words_add(Buffer *words, const char *word, size_t size)
{
    if (size && words->size) buffer_append(words, " ", 1);
    buffer_append(words, word, size);
}

const char *words_next(const char *words)
{
    words = strchrnul(words, ' ');
    return words + (*words == ' ');
}

const char *words_after(const char *words, const char *phrase)
{
    for (; *phrase; words++, phrase++) {
        if (*words != *phrase) return NULL;
    }
    if (*words == ' ') return words + 1;
    return *words ? NULL : words;
}
