#include "models/whisper/own_languages.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "models/whisper/config.h"

enum { FIRST_OWN = LANGUAGE_UNLISTED + 1 };

/* Copies what is between "<|" and "|>". */
static bool unwrap(const char *text, size_t size, char code[MAX_LANGUAGE_CODE + 1])
{
    if (size <= 4 || size - 4 > MAX_LANGUAGE_CODE || memcmp(text, "<|", 2) != 0 ||
        memcmp(text + size - 2, "|>", 2) != 0)
        return false;
    snprintf(code, MAX_LANGUAGE_CODE + 1, "%.*s", (int)size - 4, text + 2);
    return true;
}

static int find_own(const ModelLanguages *languages, const char *code)
{
    for (int i = FIRST_OWN; languages && i < languages->count; i++) {
        if (strcasecmp(code, languages->items[i].code) == 0) return i;
    }
    return -1;
}

/* Gives a language its token, and is false if there is no room. */
static bool assign(ModelLanguages *languages, const char *code, int32_t token, bool detected)
{
    if (strcmp(code, "iw") == 0) code = "he"; /* as the first tokenizers had it */
    int place = 0;
    while (place < LANGUAGE_COUNT && strcmp(code, whisper_languages[place].code) != 0) place++;
    if (place == LANGUAGE_COUNT) place = find_own(languages, code);
    if (place < 0) {
        if (languages->count == COUNT_OF(languages->items)) return false;
        place = languages->count++;
        snprintf(languages->items[place].code, sizeof languages->items->code, "%s", code);
    }
    languages->items[place].token = token;
    languages->items[place].detected = detected;
    return true;
}

/* An added token may be no language, so it counts as one only when it is asked for. */
static void read_tokenizer(const Model *model, ModelLanguages *languages, bool detected)
{
    const SpecialTokens *tokens = &model->tokens;
    char code[MAX_LANGUAGE_CODE + 1];
    size_t size = 0;
    for (int i = 0; i < tokens->language_count; i++)
        languages->items[i].token = tokens->start + 1 + i;
    for (int32_t id = tokens->start + 1; id < MIN(tokens->translate, tokens->transcribe); id++) {
        const char *content = tokenizer_content(model->tokenizer, id, &size);
        if (unwrap(content, size, code) && !assign(languages, code, id, detected)) return;
    }
    for (int32_t id = tokens->first_added; id < model->network->config.vocabulary; id++) {
        const char *content = tokenizer_content(model->tokenizer, id, &size);
        if (unwrap(content, size, code) && !assign(languages, code, id, false)) return;
    }
}

static bool read_listed(const Model *model, ModelLanguages *languages, json_t *listed, Error *error)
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
        if (!unwrap(name, strlen(name), code) &&
            snprintf(code, sizeof code, "%s", name) >= (int)sizeof code)
            return FAIL(error, ASR_ERROR_FORMAT, "lang_to_id has a code longer than %d bytes",
                        MAX_LANGUAGE_CODE);
        if (!assign(languages, code, (int32_t)json_integer_value(id), true))
            return FAIL(error, ASR_ERROR_FORMAT, "lang_to_id adds more than the limit of %d",
                        MAX_OWN_LANGUAGES);
    }
    return true;
}

static bool list_undetected(const Model *model, ModelLanguages *languages, Error *error)
{
    bool *detected = allocate(model->network->config.vocabulary, sizeof *detected, error);
    if (!detected) return false;
    for (int i = 0; i < languages->count; i++) {
        if (!languages->items[i].detected) continue;
        detected[languages->items[i].token] = true;
        languages->end = MAX(languages->end, languages->items[i].token + 1);
    }
    for (int32_t id = model->tokens.start + 1; id < languages->end; id++) {
        if (!detected[id]) languages->undetected[languages->undetected_count++] = id;
    }
    free(detected);
    return languages->end || FAIL(error, ASR_ERROR_FORMAT, "no token is named for a language");
}

bool model_read_languages(Model *model, json_t *listed, Error *error)
{
    size_t later_tokens = (size_t)(model->network->config.vocabulary - model->tokens.start);
    ModelLanguages *languages = model->languages =
        allocate(1, sizeof *languages + later_tokens * sizeof(int32_t), error);
    if (!languages) return false;
    languages->count = FIRST_OWN;
    read_tokenizer(model, languages, !json_object_size(listed));
    return read_listed(model, languages, listed, error) && list_undetected(model, languages, error);
}

int model_find_language(const Model *model, const char *text, Error *error)
{
    char code[MAX_LANGUAGE_CODE + 1];
    if (unwrap(text, strlen(text), code)) text = code;
    int own = find_own(model->languages, text);
    return own >= 0 ? own : language_find(text, error);
}

Language model_language(const Model *model, int language)
{
    if (language < LANGUAGE_COUNT) return whisper_languages[language];
    const char *code = model->languages->items[language].code;
    return (Language){code, code};
}

int32_t model_language_token(const Model *model, int language)
{
    int32_t token = language < 0 ? 0 : model->languages->items[language].token;
    return token ? token : -1;
}

/* Of two with one token, the model's own is the one that it was taught last. */
int model_language_of_token(const Model *model, int32_t token)
{
    const ModelLanguages *languages = model->languages;
    int found = -1;
    for (int i = 0; token > 0 && i < languages->count; i++) {
        if (languages->items[i].token == token && (found < 0 || languages->items[i].detected))
            found = i;
    }
    return found;
}

int model_count_languages(const Model *model)
{
    if (!model->multilingual) return 1;
    return model->languages->end - model->tokens.start - 1 - model->languages->undetected_count;
}
