#include "text/tokenizer/spaced_words.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"

/* Unicode's White_Space. */
static bool is_space(int32_t code)
{
    if (code <= 0x85) return code == ' ' || (code >= '\t' && code <= '\r') || code == 0x85;
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

/* The text begins with a space, so there is a byte to overwrite before every word. */
static bool visit_words(char *text, size_t size, BpeWordVisitor *visit, void *user, Error *error)
{
    for (size_t at = 0, start = 0; at <= size;) {
        int32_t code = ' ';
        size_t next = at + (at < size ? utf8_next(text + at, size - at, &code) : 1);
        if (is_space(code)) {
            if (at > start) {
                text[start - 1] = ' ';
                if (!visit(user, text + start - 1, at - start + 1, error)) return false;
            }
            start = next;
        }
        at = next;
    }
    return true;
}

bool spaced_words_run(const char *text, BpeWordVisitor *visit, void *user, Error *error)
{
    char *spaced = text_format(error, " %s", text);
    if (!spaced) return false;
    uint8_t *composed = NULL;
    utf8proc_ssize_t size = utf8proc_map((const uint8_t *)spaced, 0, &composed,
                                         UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    free(spaced);
    if (size == UTF8PROC_ERROR_NOMEM) return FAIL_MEMORY(error);
    if (size < 0) return FAIL(error, ASR_ERROR_USAGE, "the text is not UTF-8");
    bool ok = visit_words((char *)composed, (size_t)size, visit, user, error);
    free(composed);
    return ok;
}

static bool count_characters(void *user, const char *word, size_t size, Error *error)
{
    (void)error;
    for (size_t i = 0; i < size; i++) *(size_t *)user += (word[i] & 0xc0) != 0x80;
    return true;
}

bool spaced_words_length(const char *text, size_t *characters, Error *error)
{
    *characters = 0;
    bool ok = spaced_words_run(text, count_characters, characters, error);
    *characters -= *characters > 0;
    return ok;
}
