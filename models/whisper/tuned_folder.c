#include "models/whisper/tuned_folder.h"

#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "decode/languages.h"
#include "frontend/features/log_mel.h"
#include "models/whisper/tokens.h"

#define TOKENIZER_CONFIG "tokenizer_config.json"

/* For other programs. A model may lack them. */
static const char *const copied_names[] = {TOKENIZER_CONFIG,    "vocab.json",
                                           "merges.txt",        "normalizer.json",
                                           "added_tokens.json", "special_tokens_map.json"};

typedef struct {
    char text[PATH_MAX];
} TunedPath;

static TunedPath file_in(const char *folder, const char *name)
{
    TunedPath path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

/* From wherever the model found it, and with a tokenizer.json even if it had none. */
static bool copy_tokenizer(const Model *model, const char *folder, Error *error)
{
    const char *from = model->tokenizer_folder;
    Buffer content = {0};
    bool ok = whisper_tokenizer_json(from, model->network->config.vocabulary, &content, error) &&
              file_write(file_in(folder, "tokenizer.json").text, content.data, content.size, error);
    for (size_t i = 0; ok && i < COUNT_OF(copied_names); i++) {
        if (!folder_holds(from, copied_names[i])) continue;
        buffer_truncate(&content, 0);
        ok = file_read(file_in(from, copied_names[i]).text, JSON_MAX_BYTES, &content, error) &&
             file_write(file_in(folder, copied_names[i]).text, buffer_text(&content), content.size,
                        error);
    }
    buffer_free(&content);
    return ok;
}

/* Takes over `content`. */
static bool write_if_absent(TunedPath path, json_t *content, Error *error)
{
    bool ok = path_exists(path.text) || json_write(path.text, content, error);
    json_decref(content);
    return ok;
}

static bool describe_features(const TunedModel *tuned, const char *folder, Error *error)
{
    const Model *model = tuned->original;
    json_t *features = NULL;
    if (!json_read_optional(tuned->files->folder, PREPROCESSOR_CONFIG, &features, error))
        return false;
    if (!features) features = json_object();
    json_t *known =
        json_pack("{ss si si si}", "feature_extractor_type", "WhisperFeatureExtractor",
                  "feature_size", model->network->config.mel_bins, "sampling_rate", ASR_SAMPLE_RATE,
                  "chunk_length", model->window_frames / MEL_FRAMES_PER_SECOND);
    bool ok = (json_object_update_new(features, known) == 0 || FAIL_MEMORY(error)) &&
              json_write(file_in(folder, PREPROCESSOR_CONFIG).text, features, error);
    json_decref(features);
    return ok;
}

static bool describe_processor(const TunedModel *tuned, const char *folder, Error *error)
{
    return describe_features(tuned, folder, error) &&
           copy_tokenizer(tuned->original, folder, error) &&
           write_if_absent(file_in(folder, TOKENIZER_CONFIG),
                           json_pack("{ss ss ss}", "tokenizer_class", "WhisperTokenizer",
                                     "processor_class", "WhisperProcessor", "pad_token",
                                     "<|endoftext|>"),
                           error);
}

static bool allow_tokens(json_t *settings, const TunedModel *tuned, Error *error)
{
    int vocabulary = tuned->original->network->config.vocabulary;
    bool *used = allocate(vocabulary, sizeof *used, error);
    if (!used) return false;
    for (size_t i = 0; i < tuned->token_count; i++) used[tuned->tokens[i]] = true;
    for (int at_start = 0; at_start < 2; at_start++) {
        json_t *list =
            json_object_get(settings, at_start ? "begin_suppress_tokens" : "suppress_tokens");
        for (size_t i = json_array_size(list); i-- > 0;) {
            json_int_t token = json_integer_value(json_array_get(list, i));
            if (token >= 0 && token < vocabulary && used[token]) json_array_remove(list, i);
        }
    }
    free(used);
    return true;
}

/* transformers takes a language and a task only from a model that lists their tokens. */
static json_t *list_tokens(const Model *model)
{
    const SpecialTokens *tokens = &model->tokens;
    json_t *listed = json_pack("{sb si si si si si si}", "is_multilingual", model->multilingual,
                               "no_timestamps_token_id", tokens->no_timestamps, "prev_sot_token_id",
                               tokens->previous, "decoder_start_token_id", tokens->start,
                               "eos_token_id", tokens->end, "pad_token_id", tokens->end,
                               "max_length", model->network->config.decoder.positions);
    if (!model->multilingual) return listed;
    json_object_update_new(listed, json_pack("{s{si si}}", "task_to_id", "transcribe",
                                             tokens->transcribe, "translate", tokens->translate));
    return listed;
}

static json_t *name_token(const ModelLanguage *language)
{
    return json_sprintf("<|%s|>", language->code);
}

/* Those that it detected before, and the one that it is trained on. */
static json_t *list_languages(const Model *model, const ModelLanguage *trained)
{
    json_t *languages = json_object();
    for (int i = 0; i < model->language_count; i++) {
        const ModelLanguage *language = &model->languages[i];
        if (!language->detected && language != trained) continue;
        json_t *name = name_token(language);
        json_object_set_new(languages, json_string_value(name), json_integer(language->token));
        json_decref(name);
    }
    return languages;
}

/* transformers knows a language of the model's own only by its token. */
static json_t *name_language(const Model *model, const ModelLanguage *language)
{
    if (!model->multilingual || !language) return NULL;
    return language->name ? json_string(language->code) : name_token(language);
}

static bool update_generation(json_t *generation, const TunedModel *tuned, Error *error)
{
    const Model *model = tuned->original;
    static const char *const stale[] = {"forced_decoder_ids", "_from_model_config", "language",
                                        "task", UNLISTED_LANGUAGE_KEY};
    for (size_t i = 0; i < COUNT_OF(stale); i++) json_object_del(generation, stale[i]);
    const char *task = tuned->translates ? "translate" : "transcribe";
    const ModelLanguage *language = tuned->language.token;
    json_t *own = json_pack(
        "{so* so* ss* ss* ss* sb}", "language", name_language(model, language), "lang_to_id",
        model->multilingual ? list_languages(model, language) : NULL, "task",
        model->multilingual ? task : NULL, UNLISTED_LANGUAGE_KEY, tuned->language.unlisted,
        SCRIPT_KEY, tuned->language.script, SHORT_CONTEXT_KEY, tuned->short_context);
    bool ok = json_object_update_new(generation, own) == 0 &&
              json_object_update_missing_new(generation, list_tokens(model)) == 0;
    return ok ? allow_tokens(generation, tuned, error) : FAIL_MEMORY(error);
}

/* An older model keeps these in its config.json. */
static json_t *read_generation(const WeightFiles *files, json_t *config, Error *error)
{
    TunedPath path =
        file_in(files->adapter_folder ? files->adapter_folder : files->folder, GENERATION_CONFIG);
    if (!path_exists(path.text)) path = file_in(files->folder, GENERATION_CONFIG);
    if (path_exists(path.text)) return json_read_object(path.text, error);
    static const char *const keys[] = {"suppress_tokens", "begin_suppress_tokens",
                                       "alignment_heads", "no_repeat_ngram_size",
                                       "repetition_penalty"};
    json_t *generation = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set(generation, keys[i], json_object_get(config, keys[i]));
    if (!generation) error_set(error, ASR_ERROR_MEMORY, "out of memory");
    return generation;
}

static bool write_config(json_t *config, const char *folder, const TunedModel *tuned, Error *error)
{
    json_object_del(config, "forced_decoder_ids");
    json_object_del(config, "dtype");
    json_object_del(config, "_name_or_path");
    if (json_object_update_new(config, json_pack("{sb ss s[s]}", "tie_word_embeddings",
                                                 tuned->original->network->config.tied_output,
                                                 "torch_dtype", "float32", "architectures",
                                                 "WhisperForConditionalGeneration")) != 0)
        return FAIL_MEMORY(error);
    return allow_tokens(config, tuned, error) &&
           json_write(file_in(folder, "config.json").text, config, error);
}

bool whisper_write_folder(const TunedModel *tuned, const char *folder, const char *adapter_folder,
                          Error *error)
{
    const WeightFiles *files = tuned->files;
    json_t *config = json_read_object(file_in(files->folder, "config.json").text, error);
    json_t *generation = config ? read_generation(files, config, error) : NULL;
    bool ok = generation && update_generation(generation, tuned, error) &&
              json_write(file_in(folder, GENERATION_CONFIG).text, generation, error) &&
              write_config(config, folder, tuned, error) &&
              describe_processor(tuned, folder, error) &&
              (!adapter_folder ||
               json_write(file_in(adapter_folder, GENERATION_CONFIG).text, generation, error));
    json_decref(generation);
    json_decref(config);
    return ok;
}
