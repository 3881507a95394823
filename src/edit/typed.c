#include "edit/typed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/phrase_file.h"
#include "transcript/formats/fields.h"

/* Favouring a word that the model mostly gets right, such as "the", would only add mistakes. */
enum { MOST_HEARD_PER_TYPED = 2, LEAST_PHRASE_BYTES = 3 };

enum { KEY_BYTES = 256 };

static const char *without_space(const char *text)
{
    return text + strspn(text, " \n");
}

static const char *key_of(const asr_word *word, char key[KEY_BYTES])
{
    snprintf(key, KEY_BYTES, "%" PRId64 " %s", field_milliseconds(word->start),
             without_space(word->text));
    return key;
}

bool typed_has(const json_t *set, const asr_word *word)
{
    char key[KEY_BYTES];
    return json_object_size(set) && json_object_get(set, key_of(word, key));
}

bool typed_mark(json_t **set, const asr_word *word, bool is_typed, Error *error)
{
    char key[KEY_BYTES];
    if (!is_typed) {
        if (*set) json_object_del(*set, key_of(word, key));
        return true;
    }
    if (!*set) *set = json_object();
    return json_object_set_new_nocheck(*set, key_of(word, key), json_true()) == 0 ||
           FAIL_MEMORY(error);
}

static json_t *unless_failed(json_t *value, bool failed)
{
    if (!failed) return value;
    json_decref(value);
    return NULL;
}

json_t *typed_list(const json_t *set, const Transcript *transcript)
{
    json_t *list = json_array();
    bool failed = false;
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next) {
        for (const asr_word *word = segment->public.words; word; word = word->next) {
            if (!typed_has(set, word)) continue;
            json_t *item = json_pack("{ss sf}", "word", without_space(word->text), "start",
                                     (double)field_milliseconds(word->start) / 1000);
            failed |= json_array_append_new(list, item) != 0;
        }
    }
    return unless_failed(list, failed);
}

typedef struct {
    const char *text;
    size_t size;
} BareWord;

/* From the first letter or digit to the last, or empty if there is no letter. */
static BareWord bare_word(const char *text, size_t size)
{
    BareWord bare = {text, 0};
    bool has_letter = false;
    for (size_t at = 0, length = 0; at < size; at += length) {
        int32_t code = 0;
        length = utf8_next(text + at, size - at, &code);
        utf8proc_category_t category = utf8proc_category(code);
        if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) continue;
        has_letter |= category <= UTF8PROC_CATEGORY_LO;
        if (!bare.size) bare.text = text + at;
        bare.size = (size_t)(text + at + length - bare.text);
    }
    return has_letter ? bare : (BareWord){text, 0};
}

/* Adds `amount` to the balance of a word, in any case, if it has one or `may_add`. Returns it. */
static json_int_t weigh(json_t *balances, BareWord word, json_int_t amount, bool may_add)
{
    utf8proc_uint8_t *folded = NULL;
    utf8proc_map((const utf8proc_uint8_t *)word.text, (utf8proc_ssize_t)word.size, &folded,
                 UTF8PROC_CASEFOLD);
    json_t *before = folded ? json_object_get(balances, (char *)folded) : NULL;
    json_int_t balance = json_integer_value(before) + amount;
    if (before || (folded && may_add))
        json_object_set_new(balances, (char *)folded, json_integer(balance));
    free(folded);
    return balance;
}

/* Typed words with no space between them are one, since Chinese has a word for each character. */
static bool gather_typed(const json_t *set, const Transcript *transcript, json_t *found,
                         json_t *balances)
{
    Buffer run = {0};
    bool ok = true;
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next) {
        for (const asr_word *word = segment->public.words; word; word = word->next) {
            if (!typed_has(set, word)) continue;
            buffer_append_text(&run, word->text);
            const asr_word *next = word->next;
            if (next && without_space(next->text) == next->text && typed_has(set, next)) continue;
            BareWord bare = bare_word(buffer_text(&run), run.size);
            if (bare.size >= LEAST_PHRASE_BYTES && bare.size <= PHRASE_MAX_BYTES) {
                weigh(balances, bare, MOST_HEARD_PER_TYPED, true);
                char key[PHRASE_MAX_BYTES + 1];
                snprintf(key, sizeof key, "%.*s", (int)bare.size, bare.text);
                ok &= json_object_set_new(found, key, json_true()) == 0;
            }
            buffer_truncate(&run, 0);
        }
    }
    ok &= !run.failed;
    buffer_free(&run);
    return ok;
}

json_t *typed_phrases(const json_t *set, const Transcript *transcript)
{
    json_t *found = json_object(), *balances = json_object(), *phrases = json_array();
    bool ok = balances && gather_typed(set, transcript, found, balances);
    const Segment *segment = json_object_size(found) ? transcript->segments.first : NULL;
    for (; segment; segment = segment->next) {
        for (const asr_word *word = segment->public.words; word; word = word->next) {
            if (!typed_has(set, word))
                weigh(balances, bare_word(word->text, strlen(word->text)), -1, false);
        }
    }
    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at)) {
        const char *phrase = json_object_iter_key(at);
        if (weigh(balances, (BareWord){phrase, strlen(phrase)}, 0, false) >= 0)
            ok &= json_array_append_new(phrases, json_string(phrase)) == 0;
    }
    json_decref(found);
    json_decref(balances);
    return unless_failed(phrases, !ok);
}
