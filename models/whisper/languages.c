#include "models/whisper/languages.h"

#include <string.h>
#include <strings.h>

#include "models/whisper/config.h"

const char whisper_language_codes[WHISPER_LANGUAGE_COUNT][4] = {
    "en", "zh", "de", "es",  "ru", "ko", "fr", "ja", "pt", "tr",  "pl", "ca", "nl", "ar", "sv",
    "it", "id", "hi", "fi",  "vi", "he", "uk", "el", "ms", "cs",  "ro", "da", "hu", "ta", "no",
    "th", "ur", "hr", "bg",  "lt", "la", "mi", "ml", "cy", "sk",  "te", "fa", "lv", "bn", "sr",
    "az", "sl", "kn", "et",  "mk", "br", "eu", "is", "hy", "ne",  "mn", "bs", "kk", "sq", "sw",
    "gl", "mr", "pa", "si",  "km", "sn", "yo", "so", "af", "oc",  "ka", "be", "tg", "sd", "gu",
    "am", "yi", "lo", "uz",  "fo", "ht", "ps", "tk", "nn", "mt",  "sa", "lb", "my", "bo", "tl",
    "mg", "as", "tt", "haw", "ln", "ha", "ba", "jw", "su", "yue",
};

int whisper_usual_languages(const Model *model)
{
    const SpecialTokens *tokens = &model->tokens;
    return MIN(MIN(tokens->translate, tokens->transcribe) - tokens->start - 1,
               WHISPER_LANGUAGE_COUNT);
}

/* Gives a language its token, and is false if it is new and there is no room. */
static bool assign(Model *model, const char *code, int32_t token, bool detected, int capacity)
{
    if (strcmp(code, "iw") == 0) code = "he"; /* as the first tokenizers had it */
    ModelLanguage *language = model->languages, *end = language + model->language_count;
    while (language < end && (language->name ? strcmp : strcasecmp)(code, language->code) != 0)
        language++;
    if (language == end) {
        if (model->language_count == capacity) return false;
        model->language_count++;
        snprintf(language->code, sizeof language->code, "%.*s", MAX_LANGUAGE_CODE, code);
    }
    language->token = token;
    language->detected = detected;
    return true;
}

/* An added token may be no language, so it counts as one only when it is asked for. */
static void read_tokenizer(Model *model, bool detected, int capacity)
{
    const SpecialTokens *tokens = &model->tokens;
    char code[MAX_LANGUAGE_CODE + 1];
    size_t size = 0;
    for (int i = 0; i < whisper_usual_languages(model); i++)
        assign(model, whisper_language_codes[i], tokens->start + 1 + i, false, capacity);
    for (int32_t id = tokens->start + 1; id < MIN(tokens->translate, tokens->transcribe); id++) {
        const char *content = tokenizer_content(model->tokenizer, id, &size);
        if (language_unwrap(content, size, code) && !assign(model, code, id, detected, capacity))
            return;
    }
    for (int32_t id = tokens->first_added; id < model->network->config.vocabulary; id++) {
        const char *content = tokenizer_content(model->tokenizer, id, &size);
        if (language_unwrap(content, size, code) && !assign(model, code, id, false, capacity))
            return;
    }
}

static bool read_listed(Model *model, json_t *listed, int capacity, Error *error)
{
    const char *name = NULL;
    json_t *id = NULL;
    json_object_foreach(listed, name, id)
    {
        char code[MAX_LANGUAGE_CODE + 1];
        if (!json_in_range(id, model->tokens.start + 1, model->network->config.vocabulary - 1))
            return FAIL(error, ASR_ERROR_FORMAT,
                        "lang_to_id gives %.40s an id that no special token of the model has",
                        name);
        if (!language_unwrap(name, strlen(name), code) &&
            snprintf(code, sizeof code, "%s", name) >= (int)sizeof code)
            return FAIL(error, ASR_ERROR_FORMAT, "lang_to_id has a code longer than %d bytes",
                        MAX_LANGUAGE_CODE);
        if (!assign(model, code, (int32_t)json_integer_value(id), true, capacity))
            return FAIL(error, ASR_ERROR_FORMAT, "lang_to_id adds more than the limit of %d",
                        MAX_OWN_LANGUAGES);
    }
    return true;
}

bool whisper_read_languages(Model *model, json_t *listed, Error *error)
{
    if (!model_list_languages(model, MAX_OWN_LANGUAGES, error)) return false;
    int capacity = model->language_count + MAX_OWN_LANGUAGES;
    read_tokenizer(model, !json_object_size(listed), capacity);
    if (!read_listed(model, listed, capacity, error)) return false;
    for (int i = 0; i < model->language_count; i++) {
        if (model->languages[i].detected) return true;
    }
    return FAIL(error, ASR_ERROR_FORMAT, "no token is named for a language");
}
