#include "decode/languages.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "decode/model.h"

bool model_list_languages(Model *model, int room, Error *error)
{
    size_t named = 0;
    while (language_at(named)) named++;
    model->languages = allocate(named + room, sizeof *model->languages, error);
    for (size_t i = 0; model->languages && i < named; i++) {
        ModelLanguage *language = &model->languages[model->language_count++];
        *language = (ModelLanguage){.name = language_at(i)->name, .token = NO_TOKEN};
        snprintf(language->code, sizeof language->code, "%s", language_at(i)->code);
    }
    return model->languages;
}

bool language_unwrap(const char *text, size_t size, char code[MAX_LANGUAGE_CODE + 1])
{
    if (size <= 4 || size - 4 > MAX_LANGUAGE_CODE || memcmp(text, "<|", 2) != 0 ||
        memcmp(text + size - 2, "|>", 2) != 0)
        return false;
    snprintf(code, MAX_LANGUAGE_CODE + 1, "%.*s", (int)size - 4, text + 2);
    return true;
}

const ModelLanguage *model_find_language(const Model *model, const char *text, Error *error)
{
    char code[MAX_LANGUAGE_CODE + 1];
    if (language_unwrap(text, strlen(text), code)) text = code;
    const ModelLanguage *all = model->languages, *end = all + model->language_count;
    for (const ModelLanguage *own = all; own < end; own++) {
        if (!own->name && *own->code && strcasecmp(text, own->code) == 0) return own;
    }
    const Language *named = language_find(text, error);
    return named ? &all[named - language_at(0)] : NULL;
}

const ModelLanguage *model_unnamed_language(const Model *model)
{
    return &model->languages[model->language_count - 1];
}

/* Of two with one token, the model's own is the one that it was taught last. */
const ModelLanguage *model_language_of_token(const Model *model, int32_t token)
{
    const ModelLanguage *found = NULL;
    for (int i = 0; token != NO_TOKEN && i < model->language_count; i++) {
        const ModelLanguage *language = &model->languages[i];
        if (language->token == token && (!found || language->detected)) found = language;
    }
    return found;
}

bool language_has_token(const ModelLanguage *language)
{
    return language && language->token != NO_TOKEN;
}

bool model_borrows(const Model *model, const ModelLanguage *language)
{
    return model->unlisted_language && language == model->language;
}

const char *model_language_code(const Model *model, const ModelLanguage *language)
{
    return language && *language->code && !model_borrows(model, language) ? language->code : NULL;
}

Language model_language_label(const Model *model, const ModelLanguage *language)
{
    if (!language) return (Language){0};
    const char *code = model_language_code(model, language);
    if (!code) return (Language){model->unlisted_language, model->unlisted_language};
    return (Language){code, language->name ? language->name : code};
}

int model_count_languages(const Model *model)
{
    int count = 0;
    for (int i = 0; model->multilingual && i < model->language_count; i++) {
        const ModelLanguage *language = &model->languages[i];
        count += language->detected && model_language_of_token(model, language->token) == language;
    }
    for (int i = 0; i < model->language_count; i++) count += model->languages[i].written;
    return MAX(count, 1);
}

typedef struct {
    const Model *model;
    Buffer tokens; /* of int32_t */
} Shortlist;

static bool add_named(void *user, const char *item, Error *error)
{
    Shortlist *shortlist = user;
    const ModelLanguage *language = model_find_language(shortlist->model, item, error);
    if (language_has_token(language))
        buffer_append(&shortlist->tokens, &language->token, sizeof language->token);
    return language;
}

static int compare_tokens(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

bool language_choice_make(LanguageChoice *choice, const Model *model, const char *list,
                          Error *error)
{
    Shortlist shortlist = {model, .tokens = {0}};
    for (int i = 0; !list && i < model->language_count; i++) {
        if (model->languages[i].detected)
            buffer_append(&shortlist.tokens, &model->languages[i].token, sizeof(int32_t));
    }
    bool ok = (!list || language_list_visit(list, add_named, &shortlist, error)) &&
              buffer_check(&shortlist.tokens, error) &&
              (shortlist.tokens.size ||
               FAIL(error, ASR_ERROR_USAGE,
                    "this model has a token for none of %s; use large-v3 or turbo",
                    list ? list : "the languages"));
    int32_t *tokens = (int32_t *)shortlist.tokens.data;
    size_t count = ok ? shortlist.tokens.size / sizeof *tokens : 0;
    if (count) {
        qsort(tokens, count, sizeof *tokens, compare_tokens);
        *choice = (LanguageChoice){tokens[0], tokens[count - 1] + 1, .banned = {0}};
    }
    for (size_t i = 1; i < count; i++) {
        for (int32_t other = tokens[i - 1] + 1; other < tokens[i]; other++)
            buffer_append(&choice->banned, &other, sizeof other);
    }
    buffer_free(&shortlist.tokens);
    return ok && buffer_check(&choice->banned, error);
}
