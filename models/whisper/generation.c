#include "models/whisper/generation.h"

#include <stdlib.h>
#include <string.h>

#include "models/whisper/languages.h"

enum { FIRST_MULTILINGUAL_VOCABULARY = 51865, ENGLISH_END_TOKEN = 50256 };
enum { USUAL_LATEST_FIRST_TIME = 50 }; /* one second */

/* NULL where the key is absent or null, which mean the same. */
static json_t *setting(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* ---- The language and the task ---- */

static bool is_multilingual(const Model *model, const json_t *generation)
{
    const json_t *declared = setting(generation, "is_multilingual");
    if (json_is_boolean(declared)) return json_is_true(declared);
    return json_object_size(setting(generation, "lang_to_id")) ||
           (model->network->config.vocabulary >= FIRST_MULTILINGUAL_VOCABULARY &&
            model->tokens.end != ENGLISH_END_TOKEN);
}

/* A fine-tuned model names its language as "hi", "hindi" or "<|hi|>". */
static bool read_language(const json_t *value, Model *model, Error *error)
{
    if (!value) return true;
    const char *name =
        json_string_value(json_array_size(value) == 1 ? json_array_get(value, 0) : value);
    if (!name) return FAIL(error, ASR_ERROR_FORMAT, "language must name one language");
    model->language = model_find_language(model, name, error);
    return language_has_token(model->language) ||
           FAIL(error, ASR_ERROR_FORMAT, "the model has no token for its language, '%s'", name);
}

static bool read_task(const json_t *value, Model *model, Error *error)
{
    const char *task = json_is_string(value) ? json_string_value(value) : "";
    model->prefers_translation = strcmp(task, "translate") == 0;
    return !value || model->prefers_translation || strcmp(task, "transcribe") == 0 ||
           FAIL(error, ASR_ERROR_FORMAT, "task must be transcribe or translate");
}

/* Pairs of a place and a token, which may be null. Each token tells its own role. */
static bool read_forced(const json_t *pairs, Model *model, Error *error)
{
    const SpecialTokens *tokens = &model->tokens;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *value = json_array_get(json_array_get(pairs, i), 1);
        int32_t token =
            json_in_range(value, 0, TOKENIZER_MAX_SIZE) ? (int32_t)json_integer_value(value) : -1;
        if (json_is_null(value) || token == tokens->start || token == tokens->no_timestamps)
            continue;
        model->multilingual = true;
        if (token == tokens->translate || token == tokens->transcribe) {
            model->prefers_translation = token == tokens->translate;
        } else if (!(model->language = model_language_of_token(model, token))) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "forced_decoder_ids: item %zu forces neither a language nor a task; remove "
                        "the key, or set language and task, which replace it",
                        i + 1);
        }
    }
    return true;
}

/* As in transformers, either of the newer keys silences the older one, which config.json may hold.
 */
static bool read_prompt(Model *model, const char *folder, const WhisperConfigs *configs,
                        Error *error)
{
    const json_t *generation = configs->generation,
                 *forced = setting(generation, "forced_decoder_ids");
    const json_t *language = setting(generation, "language"), *task = setting(generation, "task");
    model->multilingual = is_multilingual(model, generation);
    model->language = NULL;
    bool ok = true;
    if (language || task) {
        ok = !model->multilingual || in_generation_file(configs,
                                                        read_language(language, model, error) &&
                                                            read_task(task, model, error),
                                                        error);
    } else if (forced) {
        ok = in_generation_file(configs, read_forced(forced, model, error), error);
    } else if (configs->generation_folder == folder) {
        forced = setting(configs->config, "forced_decoder_ids");
        ok = in_model_file(folder, "config.json", read_forced(forced, model, error), error);
    }
    if (!model->multilingual) model->language = model_find_language(model, "en", &(Error){0});
    return ok;
}

/* ---- What it may not write ---- */

/* An id that no token has, such as -1, bans nothing. The decoding rules govern the special tokens.
 */
static bool append_bans(const Model *model, const json_t *generation, const char *key, Buffer *bans,
                        Error *error)
{
    const json_t *list = setting(generation, key);
    bool ok = !list || json_is_array(list);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const json_t *value = json_array_get(list, i);
        int32_t token = (int32_t)json_integer_value(value);
        ok = json_is_integer(value);
        if (json_in_range(value, 0, model->network->config.vocabulary - 1) &&
            model_is_text(model, token))
            buffer_append(bans, &token, sizeof token);
    }
    return ok || FAIL(error, ASR_ERROR_FORMAT, "%s must be a list of token ids", key);
}

static bool read_suppressed(const json_t *generation, Model *model, Error *error)
{
    Buffer bans = {0};
    for (int32_t id = model->tokens.first_added; id < model->network->config.vocabulary; id++) {
        size_t size = 0;
        tokenizer_bytes(model->tokenizer, id, &size);
        if (!size) buffer_append(&bans, &id, sizeof id);
    }
    bool ok = append_bans(model, generation, "suppress_tokens", &bans, error);
    model->suppressed_count = (int)(bans.size / sizeof(int32_t));
    ok = ok && append_bans(model, generation, "begin_suppress_tokens", &bans, error);
    model->suppressed_at_first = (int)(bans.size / sizeof(int32_t));
    model->suppressed = (int32_t *)bans.data;
    return ok && buffer_check(&bans, error);
}

static bool read_count(const json_t *generation, const char *key, int *count, Error *error)
{
    enum { MOST = 1 << 16 };
    const json_t *value = setting(generation, key);
    if (!value) return true;
    *count = (int)json_integer_value(value);
    return json_in_range(value, 0, MOST) ||
           FAIL(error, ASR_ERROR_FORMAT, "%s must be a whole number from 0 to %d", key, MOST);
}

static bool read_limits(const json_t *generation, Model *model, Error *error)
{
    const json_t *value = setting(generation, "repetition_penalty");
    double penalty = value ? json_number_value(value) : 1;
    if (penalty < 0.01 || penalty > 100)
        return FAIL(error, ASR_ERROR_FORMAT, "repetition_penalty must be from 0.01 to 100");
    model->repeats.penalty = penalty == 1 ? 0 : (float)penalty;
    model->latest_first_time = USUAL_LATEST_FIRST_TIME;
    return read_count(generation, "no_repeat_ngram_size", &model->repeats.ngram, error) &&
           read_count(generation, "max_initial_timestamp_index", &model->latest_first_time, error);
}

static bool refuse_other_rules(const json_t *generation, Error *error)
{
    static const struct {
        const char *key;
        double harmless; /* the highest such number, from 0 up */
    } rules[] = {
        {"bad_words_ids", -1},
        {"sequence_bias", -1},
        {"force_words_ids", -1},
        {"constraints", -1},
        {"forced_bos_token_id", -1},
        {"forced_eos_token_id", -1},
        {"stop_strings", -1},
        {"exponential_decay_length_penalty", -1},
        {"watermarking_config", -1},
        {"dola_layers", -1},
        {"min_length", 1},
        {"min_new_tokens", 1},
        {"encoder_no_repeat_ngram_size", 0},
        {"penalty_alpha", 0},
        {"guidance_scale", 1},
        {"encoder_repetition_penalty", 1},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const json_t *value = setting(generation, rules[i].key);
        bool acts = json_is_number(value) ? json_number_value(value) > rules[i].harmless
                                          : json_array_size(value) || json_object_size(value) ||
                                                json_string_length(value);
        if (acts)
            return FAIL(error, ASR_ERROR_FORMAT,
                        "%s would change the text, and is not supported; remove it", rules[i].key);
    }
    return true;
}

/* ---- The rest ---- */

/* Distilled models often keep their teacher's list, which names layers that they lack. Such a list
 * counts as none. */
static bool read_alignment_heads(const json_t *generation, Model *model, Error *error)
{
    StackConfig decoder = model->network->config.decoder;
    const json_t *list = json_object_get(generation, "alignment_heads");
    bool *heads = allocate(decoder.layers, decoder.heads * sizeof *heads, error);
    if (!heads) return false;
    bool usable = json_array_size(list) > 0;
    for (size_t i = 0; usable && i < json_array_size(list); i++) {
        const json_t *layer = json_array_get(json_array_get(list, i), 0);
        const json_t *head = json_array_get(json_array_get(list, i), 1);
        usable = json_in_range(layer, 0, decoder.layers - 1) &&
                 json_in_range(head, 0, decoder.heads - 1);
        if (usable)
            heads[json_integer_value(layer) * decoder.heads + json_integer_value(head)] = true;
    }
    if (!usable) {
        free(heads);
        return model_guess_alignment_heads(model, error);
    }
    model->alignment_heads = heads;
    return true;
}

static bool read_tuning(const json_t *generation, Model *model, Error *error)
{
    model->short_context = json_is_true(json_object_get(generation, SHORT_CONTEXT_KEY));
    const json_t *script = json_object_get(generation, SCRIPT_KEY);
    static const char *const scripts[] = {"Hans", "Hant"};
    for (size_t i = 0; json_is_string(script) && i < COUNT_OF(scripts); i++) {
        if (strcmp(json_string_value(script), scripts[i]) == 0) model->script = scripts[i];
    }
    if (script && !model->script)
        return FAIL(error, ASR_ERROR_FORMAT, SCRIPT_KEY " must be Hans or Hant");
    const char *unlisted = json_string_value(json_object_get(generation, UNLISTED_LANGUAGE_KEY));
    if (!unlisted) return true;
    if (!model->language)
        return FAIL(error, ASR_ERROR_FORMAT,
                    UNLISTED_LANGUAGE_KEY " needs the language whose token it borrows");
    model->unlisted_language = text_format(error, "%s", unlisted);
    return model->unlisted_language;
}

bool whisper_read_generation(Model *model, const char *folder, const WhisperConfigs *configs,
                             Error *error)
{
    const json_t *generation = configs->generation;
    return in_generation_file(
               configs, whisper_read_languages(model, setting(generation, "lang_to_id"), error),
               error) &&
           read_prompt(model, folder, configs, error) &&
           in_generation_file(configs,
                              refuse_other_rules(generation, error) &&
                                  read_tuning(generation, model, error) &&
                                  read_suppressed(generation, model, error) &&
                                  read_limits(generation, model, error) &&
                                  read_alignment_heads(generation, model, error),
                              error);
}
