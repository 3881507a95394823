#include "models/whisper/whisper.h"

#include <stdlib.h>
#include <strings.h>

#include "decode/decoder.h"
#include "frontend/features/log_mel.h"
#include "models/whisper/finetuning.h"
#include "models/whisper/generation.h"
#include "models/whisper/rules.h"
#include "models/whisper/tokens.h"

/* Only its weights tell, since a fine-tuning of the same shape may have learned to translate. The
 * fingerprints are from tests/reference/fingerprint.py. */
static bool is_published_turbo(const Model *model, const WeightFiles *files)
{
    const uint64_t rounded = 0xc7e0bb859e1120feU, truncated = 0xbc1e714c50b9ec33U;
    const TransformerConfig *shape = &model->network->config;
    if (shape->encoder.layers != 32 || shape->decoder.layers != 4) return false;
    uint64_t fingerprint = weight_files_fingerprint(files, &model->network->parameters);
    return fingerprint == rounded || fingerprint == truncated;
}

static bool read_folder(Model *model, const ModelSource *source, json_t *config, Error *error)
{
    const char *folder = source->folder;
    TransformerConfig shape;
    if (!in_model_file(folder, "config.json", whisper_read_shape(config, &shape, error), error))
        return false;
    if (source->files && weight_files_have_own_output(source->files, shape.vocabulary, shape.width))
        shape.tied_output = false;
    model->mel = mel_config_usual(shape.mel_bins);
    model->window_frames = shape.encoder.positions * STEM_STRIDE;
    WhisperConfigs configs = {0};
    bool ok = model_create_network(model, &shape, error) && whisper_check_features(folder, error) &&
              whisper_read_configs(&configs, source, config, error) &&
              whisper_read_tokens(model, folder, &configs, source->progress, error) &&
              whisper_read_generation(model, folder, &configs, error);
    json_decref(configs.generation);
    model->default_decoder = model->decoders[0] = &attention_decoder;
    model->translates = ok && !(source->files && is_published_turbo(model, source->files));
    return ok;
}

static bool admit(const Model *model, const JobRequest *request, const ModelLanguage **language,
                  Error *error)
{
    *language = request->detect_language && model->multilingual ? NULL : model->language;
    bool borrowed = request->language && model->unlisted_language &&
                    strcasecmp(request->language, model->unlisted_language) == 0;
    if (request->language && !borrowed) {
        *language = model_find_language(model, request->language, error);
        if (!*language) return false;
    }
    if (!model->multilingual && (*language != model->language || request->translate)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "this model only transcribes English; use one without .en");
    }
    if (!model->translates && request->translate) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "turbo was not trained to translate; use small, medium or large-v3");
    }
    return !*language || language_has_token(*language) ||
           FAIL(error, ASR_ERROR_USAGE, "this model has no token for %s; use large-v3 or turbo",
                (*language)->name);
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
    .finetuning = &whisper_finetuning,
    .pads_windows = true,
    .attends_in_int8 = true,
    .vad_by_default = true,
    .skips_quiet_speech = true,
    .guarded = true,
    .falls_back = true,
    .mixes_scripts = true,
};
