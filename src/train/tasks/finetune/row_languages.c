#include "train/tasks/finetune/row_languages.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "text/chinese.h"

enum { ROWS_SAMPLED = 24 };

/* NULL if the model has no token for it. */
static const ModelLanguage *find_token(const Model *model, const char *language)
{
    if (model->unlisted_language && strcasecmp(language, model->unlisted_language) == 0)
        return model->language;
    Error ignored;
    const ModelLanguage *found = model_find_language(model, language, &ignored);
    return language_has_token(found) ? found : NULL;
}

const char *row_language(const Utterance *row, const char *given)
{
    const char *language = given ? given : row->language;
    return language && *language && strcasecmp(language, "auto") != 0 ? language : NULL;
}

bool row_languages_detect(const Manifest *manifest, const char *given, size_t lacking,
                          const Model *model, Offline *recognizer, const ModelLanguage **token,
                          Error *error)
{
    Utterance rows[ROWS_SAMPLED];
    size_t count = 0, seen = 0;
    for (const Utterance *row = manifest->rows; row < manifest->rows + manifest->count; row++) {
        const char *language = row_language(row, given);
        if ((language && find_token(model, language)) || seen++ * ROWS_SAMPLED < count * lacking)
            continue;
        rows[count] = *row;
        rows[count++].language = "auto";
    }
    return offline_commonest_language(recognizer, rows, count, token, error);
}

/* Counts the rows that have no token, and finds their code if they have one. */
static bool find_lacking(const Manifest *manifest, const char *given, const Model *model,
                         size_t *lacking, const char **unlisted, Error *error)
{
    for (const Utterance *row = manifest->rows; row < manifest->rows + manifest->count; row++) {
        const char *language = row_language(row, given);
        const ModelLanguage *token = language ? find_token(model, language) : NULL;
        if (!model->multilingual && language && token != model->language)
            return FAIL(error, ASR_ERROR_USAGE,
                        "this model only knows English, not %s; use one without .en", language);
        *lacking += !token;
        if (token || !language) continue;
        if (!settings_check_one_language(language, error)) {
            if (!given) error_prefix(error, "%s:%zu", row->file, row->line);
            return false;
        }
        if (*unlisted && strcasecmp(*unlisted, language) != 0) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "%s:%zu: %s knows neither %s nor %s, and a model can add one "
                        "language; train one for each",
                        row->file, row->line, model->family->finetuning->name, *unlisted, language);
        }
        *unlisted = language;
    }
    return true;
}

bool row_languages_settle(Corpus *corpus, const char *given, const Model *model,
                          Offline *recognizer, const Observer *observer, TunedLanguage *settled,
                          Error *error)
{
    Manifest *manifest = &corpus->manifest;
    *settled = (TunedLanguage){.token = model->language};
    size_t lacking = 0;
    if (!find_lacking(manifest, given, model, &lacking, &settled->unlisted, error)) return false;
    const ModelLanguage *nearest = model->language;
    if (lacking && (settled->unlisted || !nearest)) {
        if (!row_languages_detect(manifest, given, lacking, model, recognizer, &nearest, error))
            return false;
        if (settled->unlisted) {
            NOTE(observer,
                 "%s does not know %s, so it borrows the token of %s, which it sounds most "
                 "like",
                 model->family->finetuning->name, settled->unlisted,
                 nearest->name ? nearest->name : nearest->code);
        } else {
            NOTE(observer,
                 "%s: rows without a language sound like %s; set it with -l or a language column",
                 manifest->rows[0].file, nearest->name ? nearest->name : nearest->code);
        }
    }
    bool mixed = false, borrows = false;
    for (size_t i = 0; i < manifest->count; i++) {
        const char *language = row_language(&manifest->rows[i], given);
        const ModelLanguage *token = language ? find_token(model, language) : NULL;
        if (!token) token = nearest;
        borrows |= model_borrows(model, token);
        mixed |= i && token != settled->token;
        settled->token = token;
        manifest->rows[i].language = token->code;
    }
    if (!settled->unlisted && borrows) {
        *settled = (TunedLanguage){model->language, .unlisted = model->unlisted_language};
    } else if (mixed) {
        settled->token = settled->unlisted ? nearest : NULL;
    }
    return true;
}

static bool is_chinese(const Utterance *row)
{
    return strcmp(row->language, "zh") == 0 || strcmp(row->language, "yue") == 0;
}

bool row_languages_add_script(Corpus *corpus, const char **script, Error *error)
{
    static const char *const codes[][SCRIPT_COUNT] = {{"zh-Hans", "zh-Hant"},
                                                      {"yue-Hans", "yue-Hant"}};
    Utterance *rows = corpus->manifest.rows, *end = rows + corpus->manifest.count;
    ChineseConverter converter = {0};
    size_t changed[SCRIPT_COUNT] = {0};
    bool ok = true;
    for (const Utterance *row = rows; row < end; row++) {
        for (Script to = 0; ok && is_chinese(row) && to < SCRIPT_COUNT; to++) {
            char *text = chinese_convert(&converter, to, row->text, error);
            ok = text;
            changed[to] += text && strcmp(text, row->text) != 0;
            free(text);
        }
    }
    chinese_converter_free(&converter);
    if (!ok || changed[SCRIPT_SIMPLIFIED] == changed[SCRIPT_TRADITIONAL]) return ok;
    Script own = changed[SCRIPT_SIMPLIFIED] < changed[SCRIPT_TRADITIONAL] ? SCRIPT_SIMPLIFIED
                                                                          : SCRIPT_TRADITIONAL;
    *script = codes[0][own] + strlen("zh-");
    for (Utterance *row = rows; row < end; row++) {
        if (is_chinese(row)) row->language = codes[*row->language == 'y'][own];
    }
    return true;
}

bool row_languages_label(Corpus *corpus, const char *given, const Model *model, bool *taught,
                         Error *error)
{
    for (size_t i = 0; i < corpus->manifest.count; i++) {
        Utterance *row = &corpus->manifest.rows[i];
        const char *language = model->language ? NULL : row_language(row, given);
        const ModelLanguage *known = language ? model_find_language(model, language, error) : NULL;
        if (language && !known) {
            if (!given) error_prefix(error, "%s:%zu", row->file, row->line);
            return false;
        }
        row->language = known ? known->code : "";
        if (known && taught) taught[known - model->languages] = true;
    }
    return true;
}
