#include "text/normalize/normalize.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/normalize/english.h"
#include "text/words.h"

const char *normalizer_name(Normalizer normalizer)
{
    static const char *const names[] = {"none", "basic", "english"};
    return names[normalizer];
}

static bool is_space(int32_t code)
{
    if (code < 0xa0) {
        return (code >= '\t' && code <= '\r') || (code >= 0x1c && code <= ' ') || code == 0x85;
    }
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

static void split_at_spaces(const char *text, Buffer *out)
{
    const char *word = text, *end = text + strlen(text);
    for (const char *at = text; at < end;) {
        int32_t code = 0;
        size_t size = utf8_next(at, (size_t)(end - at), &code);
        if (is_space(code)) {
            words_add(out, word, (size_t)(at - word));
            word = at + size;
        }
        at += size;
    }
    words_add(out, word, (size_t)(end - word));
}

/* Modifier letters count since some fold to marks, and invisible characters since they vanish. */
static bool continues_marks(int32_t code)
{
    if (code < 0x80) return false;
    const utf8proc_property_t *property = utf8proc_get_property(code);
    return property->ignorable || property->category == UTF8PROC_CATEGORY_LM ||
           (property->category >= UTF8PROC_CATEGORY_MN &&
            property->category <= UTF8PROC_CATEGORY_ME);
}

static bool check_text(const char *text, Error *error)
{
    size_t marks = 0;
    for (const char *end = text + strlen(text); text < end;) {
        int32_t code = 0;
        text += utf8_next(text, (size_t)(end - text), &code);
        if (code < 0) return FAIL(error, ASR_ERROR_FORMAT, "not valid UTF-8; save it as UTF-8");
        marks = continues_marks(code) ? marks + 1 : 0;
        if (marks > NORMALIZE_MAX_MARKS) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "more than %d combining marks in a row; mend or remove this text",
                        NORMALIZE_MAX_MARKS);
        }
    }
    return true;
}

/* Keyboards and word processors offer several apostrophes. A capital dotted I would fold to an i
 * with a second dot, and so differ from the same Turkish word in lower case. */
static utf8proc_int32_t unify(utf8proc_int32_t code, void *unused)
{
    (void)unused;
    if (code == '`' || code == 0xb4 || code == 0x2bc || code == 0x2018 || code == 0x2019) {
        return '\'';
    }
    return code == 0x130 ? 'i' : code;
}

/* Unicode's NFKC_Casefold. The caller frees the result. */
static char *fold(const char *text, bool strip_marks, Error *error)
{
    utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE |
                                (strip_marks ? UTF8PROC_STRIPMARK : 0);
    utf8proc_uint8_t *folded = NULL;
    if (utf8proc_map_custom((const utf8proc_uint8_t *)text, 0, &folded, options, unify, NULL) < 0) {
        error_set(error, ASR_ERROR_MEMORY, "out of memory");
    }
    return (char *)folded;
}

static void drop_punctuation(const char *text, Buffer *out)
{
    const char *word = text, *end = text + strlen(text);
    for (const char *at = text; at < end;) {
        size_t size = word_character_size(at);
        if (!size && *at == '\'' && at > word && word_character_size(at + 1)) size = 1;
        if (size) {
            at += size;
            continue;
        }
        words_add(out, word, (size_t)(at - word));
        int32_t code = 0;
        word = at += utf8_next(at, (size_t)(end - at), &code);
    }
    words_add(out, word, (size_t)(end - word));
}

char *text_normalize(Normalizer normalizer, const char *text, Error *error)
{
    if (!check_text(text, error)) return NULL;
    Buffer out = {0};
    if (normalizer == NORMALIZE_NONE) {
        split_at_spaces(text, &out);
        return buffer_take(&out, error);
    }
    char *folded = fold(text, normalizer == NORMALIZE_ENGLISH, error);
    if (!folded) return NULL;
    if (normalizer == NORMALIZE_ENGLISH) {
        english_normalize(folded, &out);
    } else {
        drop_punctuation(folded, &out);
    }
    free(folded);
    return buffer_take(&out, error);
}
