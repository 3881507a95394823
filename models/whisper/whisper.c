#include "models/whisper/whisper.h"

#include <stdlib.h>
#include <strings.h>

#include "frontend/log_mel.h"
#include "models/whisper/config.h"
#include "models/whisper/languages.h"
#include "models/whisper/rules.h"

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
    tokens->text_end = tokens->end;
    /* Files disagree on the first one's name, and some do not list timestamps. */
    tokens->no_speech = tokens->no_timestamps - 1;
    tokens->first_time = tokens->no_timestamps + 1;
    tokens->language_count = MIN(tokens->translate - tokens->start - 1, LANGUAGE_COUNT);
    if (tokens->language_count < 1 || tokens->first_time + 1 >= model->network->config.vocabulary) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "its language and timestamp tokens do not fit the model's vocabulary of %d",
                    model->network->config.vocabulary);
    }
    return true;
}

static bool read_generation(Model *model, const char *folder, const json_t *config, Error *error)
{
    char *path = text_format(error, "%s/" GENERATION_CONFIG, folder);
    if (!path) return false;
    bool separate = path_exists(path);
    json_t *generation = separate ? json_read_object(path, error) : NULL;
    bool ok = (!separate && !config) ||
              ((!separate || generation) &&
               in_model_file(folder, separate ? GENERATION_CONFIG : "config.json",
                             whisper_read_generation(separate ? generation : config, model, error),
                             error));
    json_decref(generation);
    free(path);
    return ok;
}

bool whisper_reread_generation(Model *model, const char *folder, Error *error)
{
    return read_generation(model, folder, NULL, error);
}

static bool read_folder(Model *model, const char *folder, const json_t *config, Error *error)
{
    TransformerConfig shape;
    if (!in_model_file(folder, "config.json", whisper_read_shape(config, &shape, error), error))
        return false;
    model->window_frames = shape.encoder.positions * STEM_STRIDE;
    return model_create_parts(model, folder, &shape, error) &&
           in_model_file(folder, "tokenizer.json", find_special_tokens(model, error), error) &&
           read_generation(model, folder, config, error);
}

static bool admit(const Model *model, const Request *request, int *language, Error *error)
{
    *language = request->detect_language && model->multilingual ? -1 : model->language;
    bool borrowed = request->language && model->language_text &&
                    strcasecmp(request->language, model->language_text) == 0;
    if (request->language && !borrowed) {
        *language = language_find(request->language, error);
        if (*language < 0) return false;
    }
    if (!model->multilingual && (*language != LANGUAGE_ENGLISH || request->translate)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "this model only transcribes English; use one without .en");
    }
    if (model->ignores_translate && request->translate) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "turbo was not trained to translate; use small, medium or large-v3");
    }
    return *language < model->tokens.language_count ||
           FAIL(error, ASR_ERROR_USAGE, "this model has no token for %s; use large-v3 or turbo",
                whisper_languages[*language].name);
}

static int make_features(const Model *model, RawFrames raw, float *out)
{
    size_t bins = model->network->config.mel_bins, real = raw.count * bins;
    float padding = 0;
    if (!raw.pad_with_zeros) log_mel_normalize(&(float){-10}, 1, raw.peak, &padding);
    log_mel_normalize(raw.values, real, raw.peak, out);
    for (size_t i = real; i < raw.padded_count * bins; i++) out[i] = padding;
    return raw.padded_count;
}

const Family whisper_family = {
    .model_type = "whisper",
    .read = read_folder,
    .admit = admit,
    .features = make_features,
    .prompt = whisper_prompt,
    .token_limit = whisper_token_limit,
    .filter = whisper_filter,
    .untimed_filter = whisper_untimed_filter,
    .is_whisper = true,
    .falls_back = true,
};
