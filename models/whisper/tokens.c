#include "models/whisper/tokens.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/text_file.h"
#include "models/whisper/languages.h"
#include "store/hub/hub.h"
#include "store/hub/snapshot.h"
#include "text/tokenizer/parts.h"

#define TOKENIZER_NAME "tokenizer.json"

enum { TIMESTAMPS = 1501 };

/* ---- A folder's tokenizer ---- */

/* NULL if no added token has that content. */
static json_t *id_of(const json_t *root, const char *content)
{
    const json_t *added = json_object_get(root, "added_tokens");
    for (size_t i = 0; i < json_array_size(added); i++) {
        const json_t *entry = json_array_get(added, i);
        if (strcmp(json_string_value(json_object_get(entry, "content")), content) == 0)
            return json_object_get(entry, "id");
    }
    return NULL;
}

/* With it, other programs put Whisper's tokens around a text. A missing token is refused later. */
static void add_template(json_t *root)
{
    static const char *const around[] = {"<|startoftranscript|>", "<|notimestamps|>", NULL,
                                         "<|endoftext|>"};
    json_t *pieces = json_array(), *specials = json_object();
    for (size_t i = 0; i < COUNT_OF(around); i++) {
        const char *name = around[i];
        json_array_append_new(pieces, json_pack("{s{ss si}}", name ? "SpecialToken" : "Sequence",
                                                "id", name ? name : "A", "type_id", 0));
        if (name)
            json_object_set_new(
                specials, name,
                json_pack("{ss s[O] s[s]}", "id", name, "ids", id_of(root, name), "tokens", name));
    }
    json_t *pair = json_copy(pieces);
    json_array_insert_new(pair, COUNT_OF(around) - 1,
                          json_pack("{s{ss si}}", "Sequence", "id", "B", "type_id", 1));
    json_object_set_new(root, "post_processor",
                        json_pack("{ss so so so}", "type", "TemplateProcessing", "single", pieces,
                                  "pair", pair, "special_tokens", specials));
}

/* vocab.json and merges.txt alone lack the special tokens, whose order is fixed. The size of the
 * model's vocabulary tells how many are languages. */
static bool add_usual_tokens(json_t *root, int vocabulary, Error *error)
{
    static const char *const last[] = {"translate",   "transcribe", "startoflm",
                                       "startofprev", "nospeech",   "notimestamps"};
    if (id_of(root, "<|startoftranscript|>")) return true;
    int id = (int)json_object_size(json_object_get(json_object_get(root, "model"), "vocab"));
    bool has_end = id_of(root, "<|endoftext|>");
    int languages = vocabulary - TIMESTAMPS - (int)COUNT_OF(last) - 1 - !has_end - id;
    if (languages != WHISPER_LANGUAGE_COUNT && languages != WHISPER_LANGUAGE_COUNT - 1) return true;
    bool ok = (has_end || tokenizer_parts_add(root, id++, "<|endoftext|>", true, error)) &&
              tokenizer_parts_add(root, id++, "<|startoftranscript|>", true, error);
    for (int i = 0; ok && i < languages + (int)COUNT_OF(last); i++) {
        char content[24];
        snprintf(content, sizeof content, "<|%.19s|>",
                 i < languages ? whisper_language_codes[i] : last[i - languages]);
        ok = tokenizer_parts_add(root, id++, content, true, error);
    }
    return ok;
}

static int append_json(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
    return 0;
}

bool whisper_tokenizer_json(const char *folder, int vocabulary, Buffer *json, Error *error)
{
    if (folder_holds(folder, TOKENIZER_NAME)) {
        char *path = text_format(error, "%s/" TOKENIZER_NAME, folder);
        bool ok = path && text_file_read(path, JSON_MAX_BYTES, json, error);
        free(path);
        return ok;
    }
    json_t *root = tokenizer_parts_join(folder, error);
    bool ok = root && add_usual_tokens(root, vocabulary, error);
    if (ok) add_template(root);
    ok = ok &&
         (json_dump_callback(root, append_json, json, JSON_COMPACT) == 0 || FAIL_MEMORY(error));
    json_decref(root);
    return ok && buffer_check(json, error);
}

static bool has_tokenizer(const char *folder)
{
    return folder_holds(folder, TOKENIZER_NAME) || tokenizer_parts_are_in(folder);
}

static bool find_special_tokens(Model *model, Error *error)
{
    SpecialTokens *tokens = &model->tokens;
    const struct {
        const char *content;
        int32_t *id;
    } in_order[] = {
        {"<|endoftext|>", &tokens->end},        {"<|startoftranscript|>", &tokens->start},
        {"<|translate|>", &tokens->translate},  {"<|transcribe|>", &tokens->transcribe},
        {"<|startofprev|>", &tokens->previous}, {"<|notimestamps|>", &tokens->no_timestamps},
    };
    for (size_t i = 0; i < COUNT_OF(in_order); i++) {
        *in_order[i].id = tokenizer_find_added(model->tokenizer, in_order[i].content);
        if (*in_order[i].id <= (i ? *in_order[i - 1].id : 0)) {
            return FAIL(error, ASR_ERROR_FORMAT, "the token %s is missing or out of place",
                        in_order[i].content);
        }
    }
    return true;
}

/* Replaces any that was loaded before. */
static bool load_from(Model *model, const char *folder, Error *error)
{
    tokenizer_free(model->own_tokenizer);
    model->tokenizer = model->own_tokenizer = NULL;
    free(model->tokenizer_folder);
    model->tokenizer_folder = text_format(error, "%s", folder);
    bool whole = folder_holds(folder, TOKENIZER_NAME);
    char *path = text_format(error, "%s/%s", folder, whole ? TOKENIZER_NAME : VOCABULARY_NAME);
    Buffer json = {0};
    bool ok =
        path && model->tokenizer_folder &&
        (whole || whisper_tokenizer_json(folder, model->network->config.vocabulary, &json, error));
    if (ok) {
        model->tokenizer = model->own_tokenizer =
            whole ? tokenizer_load(path, error)
                  : tokenizer_parse(json.data, json.size, path, error);
    }
    ok = model->tokenizer && in_model_file(folder, whole ? TOKENIZER_NAME : VOCABULARY_NAME,
                                           find_special_tokens(model, error), error);
    buffer_free(&json);
    free(path);
    return ok;
}

/* ---- Another folder's ---- */

/* Whether the tokenizer accounts for every token of the model, but for its own languages. */
static bool fits(const Model *model, const WhisperConfigs *configs)
{
    const json_t *declared = json_object_get(configs->generation, "no_timestamps_token_id");
    if (json_is_integer(declared) && json_integer_value(declared) != model->tokens.no_timestamps)
        return false;
    int known = MAX(tokenizer_size(model->tokenizer), model->tokens.no_timestamps + 1 + TIMESTAMPS);
    int languages = 0;
    const char *name = NULL;
    json_t *id = NULL, *listed = json_object_get(configs->generation, "lang_to_id");
    json_object_foreach(listed, name, id) languages += json_integer_value(id) >= known;
    return known + languages == model->network->config.vocabulary;
}

/* Takes over `folder`, which may be NULL. */
static bool borrow(Model *model, char *folder, const WhisperConfigs *configs, Error *error)
{
    bool ok =
        folder && has_tokenizer(folder) && load_from(model, folder, error) && fits(model, configs);
    free(folder);
    return ok;
}

/* They have one of three tokenizers. The first with each is the one to download. */
static const struct {
    const char *repository;
    int vocabulary;
} published[] = {
    {"openai/whisper-tiny.en", 51864},        {"openai/whisper-base.en", 51864},
    {"openai/whisper-small.en", 51864},       {"openai/whisper-medium.en", 51864},
    {"openai/whisper-tiny", 51865},           {"openai/whisper-base", 51865},
    {"openai/whisper-small", 51865},          {"openai/whisper-medium", 51865},
    {"openai/whisper-large-v2", 51865},       {"openai/whisper-large-v3", 51866},
    {"openai/whisper-large-v3-turbo", 51866},
};

/* The size of the published vocabulary that the model's is, or has grown from. */
static int published_vocabulary(const Model *model, const WhisperConfigs *configs)
{
    const TransformerConfig *shape = &model->network->config;
    const json_t *declared = json_object_get(configs->generation, "no_timestamps_token_id");
    json_int_t last = json_integer_value(declared);
    return last > 0 && last < shape->vocabulary - TIMESTAMPS ? (int)last + 1 + TIMESTAMPS
                                                             : shape->vocabulary;
}

static bool borrow_published(Model *model, const WhisperConfigs *configs, Progress progress,
                             Error *error)
{
    int wanted = published_vocabulary(model, configs);
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(published) && error->status != ASR_ERROR_CANCELLED; i++) {
        const char *name = published[i].repository;
        if (published[i].vocabulary != wanted) continue;
        if (!first) first = name;
        if (hub_snapshot_started(name) &&
            borrow(model, model_locate_description(name, progress, error), configs, error))
            return true;
    }
    return first && error->status != ASR_ERROR_CANCELLED && !hub_snapshot_started(first) &&
           borrow(model, model_locate_description(first, progress, error), configs, error);
}

static bool borrow_any(Model *model, const char *folder, const WhisperConfigs *configs,
                       Progress progress, Error *error)
{
    const char *base = json_string_value(json_object_get(configs->config, "_name_or_path"));
    Error cause = {0};
    if (borrow(model, text_format(&cause, "%s/..", folder), configs, &cause) ||
        (base &&
         borrow(model, model_locate_description(base, progress, &cause), configs, &cause)) ||
        borrow_published(model, configs, progress, &cause))
        return true;
    if (cause.status == ASR_ERROR_CANCELLED) return FAIL(error, cause.status, "%s", cause.message);
    bool unreached = cause.status == ASR_ERROR_NETWORK;
    return FAIL(error, unreached ? cause.status : ASR_ERROR_FILE,
                "%s: it has no " TOKENIZER_NAME
                ", nor vocab.json and merges.txt, and none was found "
                "that fits its %d tokens; copy in those that it was trained with%s%s",
                folder, model->network->config.vocabulary, unreached ? ". " : "",
                unreached ? cause.message : "");
}

/* ---- The ids ---- */

static bool take_id(const Model *model, const json_t *object, const char *key, int32_t *id,
                    Error *error)
{
    const json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value)) return true;
    json_int_t declared = json_integer_value(value);
    if (declared <= model->tokens.start + 1 || declared >= model->network->config.vocabulary)
        return FAIL(error, ASR_ERROR_FORMAT, "%s is not the id of a special token", key);
    *id = (int32_t)declared;
    return true;
}

static bool check_id(const json_t *generation, const char *key, int32_t id, Error *error)
{
    const json_t *value = json_object_get(generation, key);
    if (json_array_size(value) == 1) value = json_array_get(value, 0);
    return !value || json_is_null(value) || json_integer_value(value) == id ||
           FAIL(error, ASR_ERROR_FORMAT, "%s is not %d, as the tokenizer has it; correct it", key,
                id);
}

/* transformers prompts with these ids, whatever the tokenizer says. They differ where a fine-tune
 * of large-v3 was saved with an earlier model's tokenizer. */
static bool take_declared_ids(Model *model, const json_t *generation, Error *error)
{
    SpecialTokens *tokens = &model->tokens;
    const json_t *tasks = json_object_get(generation, "task_to_id");
    int32_t before = tokens->no_timestamps;
    if (!take_id(model, generation, "no_timestamps_token_id", &tokens->no_timestamps, error))
        return false;
    int32_t *moved[] = {&tokens->translate, &tokens->transcribe, &tokens->previous};
    for (size_t i = 0; i < COUNT_OF(moved); i++) *moved[i] += tokens->no_timestamps - before;
    return check_id(generation, "eos_token_id", tokens->end, error) &&
           check_id(generation, "decoder_start_token_id", tokens->start, error) &&
           take_id(model, tasks, "translate", &tokens->translate, error) &&
           take_id(model, tasks, "transcribe", &tokens->transcribe, error) &&
           take_id(model, generation, "prev_sot_token_id", &tokens->previous, error);
}

static bool derive_ids(Model *model, Error *error)
{
    const TransformerConfig *shape = &model->network->config;
    SpecialTokens *tokens = &model->tokens;
    tokens->text_end = tokens->end;
    /* Files disagree on the first one's name, and some do not list timestamps. */
    tokens->no_speech = tokens->no_timestamps - 1;
    tokens->first_time = tokens->no_timestamps + 1;
    tokens->first_added = tokens->first_time + MAX(TIMESTAMPS, shape->encoder.positions + 1);
    return (whisper_usual_languages(model) > 0 && tokens->first_time + 1 < shape->vocabulary) ||
           FAIL(error, ASR_ERROR_FORMAT,
                "its language and timestamp tokens do not fit the model's vocabulary of %d",
                shape->vocabulary);
}

bool whisper_read_tokens(Model *model, const char *folder, const WhisperConfigs *configs,
                         Progress progress, Error *error)
{
    if (!(has_tokenizer(folder) ? load_from(model, folder, error)
                                : borrow_any(model, folder, configs, progress, error)))
        return false;
    if (!derive_ids(model, error)) {
        error_prefix(error, "the tokenizer in %s", model->tokenizer_folder);
        return false;
    }
    return in_generation_file(
        configs, take_declared_ids(model, configs->generation, error) && derive_ids(model, error),
        error);
}
