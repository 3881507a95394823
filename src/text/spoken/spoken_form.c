#include "text/spoken/spoken_form.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/spoken/english/english.h"
#include "text/words.h"

static size_t next_code(const char *text, int32_t *code)
{
    *code = 0;
    return *text ? utf8_next(text, strnlen(text, 4), code) : 0;
}

static char *map(const char *text, size_t size, utf8proc_option_t more, Error *error)
{
    utf8proc_uint8_t *mapped = NULL;
    utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &mapped,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE | more);
    if (length >= 0) return (char *)mapped;
    error_set(error, length == UTF8PROC_ERROR_NOMEM ? ASR_ERROR_MEMORY : ASR_ERROR_FORMAT, "%s",
              length == UTF8PROC_ERROR_NOMEM ? "out of memory" : "the text is not UTF-8");
    return NULL;
}

char *spoken_fold(const char *text, size_t size, Error *error)
{
    return map(text, size, UTF8PROC_CASEFOLD, error);
}

static bool is_space(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) ||
           (code >= '\t' && code <= '\r') || code == 0x85;
}

bool spoken_is_pause(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return code == ' ' ||
           (code != '\'' && category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO);
}

size_t spoken_word_size(const char *text)
{
    size_t size = 0;
    for (int32_t code = 0;;) {
        size_t length = next_code(text + size, &code);
        if (!length || spoken_is_pause(code)) return size;
        size += length;
    }
}

/* Every space is plain, and the ½ of 1½ is set apart before it turns into digits. */
static char *regular_form(const char *text, Error *error)
{
    enum { TRADE_MARK = 0x2122 }; /* which would become the word's last letters */
    Buffer out = {0};
    int32_t code = 0;
    for (size_t size = 0; (size = next_code(text, &code)); text += size) {
        bool spaced = out.size && out.data[out.size - 1] == ' ';
        if (!spaced && (is_space(code) || utf8proc_category(code) == UTF8PROC_CATEGORY_NO))
            buffer_append_text(&out, " ");
        if (code == 0x2019 || code == 0x2bc) {
            buffer_append_text(&out, "'");
        } else if (!is_space(code) && code != TRADE_MARK) {
            buffer_append(&out, text, size);
        }
    }
    char *regular = buffer_check(&out, error) ? map(buffer_text(&out), out.size, 0, error) : NULL;
    buffer_free(&out);
    return regular;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* A run of digits, a word with any apostrophes in it, or one other character. */
static const char *end_of_run(const char *at)
{
    if (is_digit(*at)) return at + strspn(at, "0123456789");
    if (!word_character_size(at)) return at + next_code(at, &(int32_t){0});
    while (!is_digit(*at) &&
           (word_character_size(at) || (*at == '\'' && word_character_size(at + 1))))
        at += next_code(at, &(int32_t){0});
    return at;
}

static void expand(NumberSpeller *speller, const char *text, Buffer *out)
{
    bool english = strcmp(speller->language, "en") == 0;
    for (const char *at = text, *end = NULL; *at; at = end) {
        end = english ? english_say(speller, text, at, out) : at;
        if (end == at && is_digit(*at) && numbers_ready(speller)) {
            Numeral numeral = numbers_scan(speller, at);
            numbers_say_numeral(speller, numeral, out);
            buffer_append_text(out, " ");
            end = numeral.end;
        }
        if (end > at) continue;
        end = end_of_run(at);
        buffer_append(out, at, (size_t)(end - at));
    }
}

static void tidy(const char *text, Buffer *out)
{
    bool in_word = false, spaced = false;
    int32_t code = 0, last = 0;
    for (size_t size = 0; (size = next_code(text, &code)); text += size) {
        bool joins = in_word && !spaced && word_character_size(text + size);
        if (code == ' ' || ((code == '-' || code == 0x2010) && joins)) {
            spaced = out->size;
            continue;
        }
        if (code == '\'' && !joins) code = '"';
        in_word = !spoken_is_pause(code);
        /* Only the expansions leave a space before punctuation. */
        if (spaced && in_word) buffer_append_text(out, " ");
        spaced = spaced && !in_word;
        if (in_word || code != last) buffer_append(out, code == '"' ? "\"" : text, size);
        last = code;
    }
    if (in_word) buffer_append_text(out, ".");
}

char *spoken_form(NumberSpeller *speller, const char *text, Error *error)
{
    char *regular = regular_form(text, error);
    if (!regular) return NULL;
    Buffer words = {0}, out = {0};
    expand(speller, regular, &words);
    char *folded =
        buffer_check(&words, error) ? spoken_fold(buffer_text(&words), words.size, error) : NULL;
    buffer_append_text(&out, "");
    if (folded) tidy(folded, &out);
    char *form = folded ? buffer_take(&out, error) : NULL;
    buffer_free(&out);
    free(folded);
    buffer_free(&words);
    free(regular);
    return form;
}
