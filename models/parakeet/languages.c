#include "models/parakeet/languages.h"

#include <string.h>

#include "text/alphabet.h"

/* Of v3 and of the English models, with the blank. */
enum { EUROPEAN_VOCABULARY = 8193, ENGLISH_VOCABULARY = 1025 };

static bool mark_written(void *user, const char *item, Error *error)
{
    Model *model = user;
    const ModelLanguage *language = model_find_language(model, item, error);
    if (language) model->languages[language - model->languages].written = true;
    return language;
}

/* Tokens are in the order of their frequency, so English has "the" among its first. */
static const char *guess_languages(const Model *model)
{
    int vocabulary = model->network->config.vocabulary, counts[ALPHABET_CYRILLIC + 1] = {0};
    bool has_the = false;
    for (int32_t token = 0; token < vocabulary; token++) {
        size_t size = 0;
        const char *bytes = tokenizer_bytes(model->tokenizer, token, &size);
        counts[alphabet_of_text(bytes, size)]++;
        has_the |= token < 10 && size == 4 && memcmp(bytes, " the", size) == 0;
    }
    if (vocabulary == EUROPEAN_VOCABULARY && counts[ALPHABET_GREEK] && counts[ALPHABET_CYRILLIC])
        return PARAKEET_V3_LANGUAGES;
    return vocabulary == ENGLISH_VOCABULARY && has_the ? "en" : NULL;
}

bool parakeet_read_languages(Model *model, const json_t *config, Error *error)
{
    if (!model_list_languages(model, 1, error)) return false;
    model->languages[model->language_count++].token = NO_TOKEN;
    const json_t *listed = json_object_get(config, PARAKEET_LANGUAGES_KEY);
    if (!listed) {
        const char *guess = guess_languages(model);
        if (!guess) model->language = model_unnamed_language(model);
        return !guess || language_list_visit(guess, mark_written, model, error);
    }
    bool ok = json_array_size(listed);
    for (size_t i = 0; ok && i < json_array_size(listed); i++) {
        const char *item = json_string_value(json_array_get(listed, i));
        ok = item && mark_written(model, item, error);
    }
    return ok || FAIL(error, ASR_ERROR_FORMAT,
                      "languages must be a list of known codes, such as [\"de\", \"en\"]");
}

bool parakeet_find_language(const Model *model, const char *text, const ModelLanguage **language,
                            Error *error)
{
    *language = model->language;
    if (!text) return true;
    const ModelLanguage *named = model_find_language(model, text, error);
    if (named) *language = named;
    return model->language || (named && named->written) ||
           FAIL(error, ASR_ERROR_USAGE,
                "this model does not write %s; use -m auto or -m turbo, or, if it was taught to, "
                "list its languages under \"languages\" in config.json",
                named ? named->name : text);
}
