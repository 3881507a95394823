#include "decode/steering/phrase_list.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/phrase_file.h"

struct PhraseList {
    PhraseList *next;
    char *path;
    PhraseTree tree;
};

/* Tokens of all the phrases, one after another, and each one's length. */
typedef struct {
    const Model *model;
    Buffer tokens, phrases, text;
} Spellings;

/* `rest` follows a first character, which goes after a space if `spaced`. */
static bool add_spelling(Spellings *all, bool spaced, int32_t first, const char *rest, Error *error)
{
    uint8_t bytes[4];
    buffer_truncate(&all->text, 0);
    buffer_append(&all->text, " ", spaced);
    buffer_append(&all->text, bytes, (size_t)utf8proc_encode_char(first, bytes));
    buffer_append_text(&all->text, rest);
    size_t before = all->tokens.size;
    if (!buffer_check(&all->text, error) ||
        !tokenizer_encode(all->model->tokenizer, all->text.data, &all->tokens, error)) {
        return false;
    }
    Phrase phrase = {NULL, (int)((all->tokens.size - before) / sizeof(int32_t))};
    if (phrase.length) buffer_append(&all->phrases, &phrase, sizeof phrase);
    return buffer_check(&all->phrases, error);
}

/* For a vocabulary that lacks some of its letters: in lower case, and without accents. */
static bool add_plain(Spellings *all, const char *text, Error *error)
{
    uint8_t *plain = NULL;
    if (utf8proc_map((const uint8_t *)text, 0, &plain,
                     UTF8PROC_NULLTERM | UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE |
                         UTF8PROC_STRIPMARK) < 0)
        return FAIL_MEMORY(error);
    bool ok = add_spelling(all, false, ' ', (const char *)plain, error);
    free(plain);
    return ok;
}

/* With either case of its first letter. A script without case may have no spaces either. */
static bool add_phrase(Spellings *all, const char *text, Error *error)
{
    int32_t first = 0;
    const char *rest = text + utf8_next(text, strlen(text), &first);
    int32_t other = utf8proc_islower(first) ? utf8proc_toupper(first) : utf8proc_tolower(first);
    bool caseless = other == first && utf8proc_category(first) == UTF8PROC_CATEGORY_LO;
    size_t before = all->tokens.size / sizeof(int32_t);
    if (!add_spelling(all, true, first, rest, error)) return false;
    bool is_spelt = true;
    for (size_t i = before; i < all->tokens.size / sizeof(int32_t); i++)
        is_spelt &=
            ((const int32_t *)all->tokens.data)[i] != tokenizer_unknown(all->model->tokenizer);
    return add_spelling(all, !caseless, other, rest, error) &&
           (is_spelt || add_plain(all, text, error));
}

static bool read_phrases(Spellings *all, const char *path, const char *hotwords, Error *error)
{
    Buffer list = {0};
    bool ok = (!path || phrases_read(path, &list, error)) &&
              (!hotwords || phrases_parse(hotwords, "hotwords", &list, error));
    for (size_t at = 0; ok && at < list.size; at += strlen(list.data + at) + 1)
        ok = add_phrase(all, list.data + at, error);
    buffer_free(&list);
    return ok;
}

bool phrase_tree_load(PhraseTree *tree, const Model *model, const char *path, const char *hotwords,
                      Error *error)
{
    Spellings all = {.model = model};
    bool ok = read_phrases(&all, path, hotwords, error);
    Phrase *phrases = (Phrase *)all.phrases.data;
    size_t count = all.phrases.size / sizeof *phrases;
    for (size_t i = 0, at = 0; i < count; at += phrases[i++].length)
        phrases[i].tokens = (const int32_t *)all.tokens.data + at;
    ok = ok && phrase_tree_build(tree, phrases, count, error);
    buffer_free(&all.tokens);
    buffer_free(&all.phrases);
    buffer_free(&all.text);
    return ok;
}

const PhraseTree *phrase_lists_get(PhraseList **lists, const Model *model, const char *path,
                                   Error *error)
{
    for (const PhraseList *list = *lists; list; list = list->next) {
        if (strcmp(list->path, path) == 0) return &list->tree;
    }
    PhraseList *list = allocate(1, sizeof *list, error);
    if (list) list->path = text_format(error, "%s", path);
    if (!list || !list->path || !phrase_tree_load(&list->tree, model, path, NULL, error)) {
        phrase_lists_free(list);
        return NULL;
    }
    list->next = *lists;
    *lists = list;
    return &list->tree;
}

void phrase_lists_free(PhraseList *lists)
{
    for (PhraseList *next = NULL; lists; lists = next) {
        next = lists->next;
        phrase_tree_free(&lists->tree);
        free(lists->path);
        free(lists);
    }
}
