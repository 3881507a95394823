#include "api/model.h"

#include <stdlib.h>
#include <string.h>

#include "api/status.h"
#include "base/json.h"
#include "base/utf8.h"
#include "models/whisper/languages.h"
#include "store/hub.h"
#include "transcribe/settings.h"

static const char *model_name(const asr_options *options)
{
    if (options && options->model) return options->model;
    const char *name = getenv("ASR_MODEL");
    return name && *name ? name : "base";
}

/* By name, since a fine-tuning of the same shape may have learned to translate. */
static bool is_published_turbo(const char *name)
{
    return strcmp(name, "turbo") == 0 || strcmp(name, "large-v3-turbo") == 0 ||
           strcmp(name, "openai/whisper-large-v3-turbo") == 0;
}

static bool describe(asr_model *model, const char *folder, Error *error)
{
    const Whisper *whisper = &model->whisper;
    const TransformerConfig *config = &whisper->network.config;
    Kernels kernels;
    if (!kernels_init(&kernels, error)) return false;
    json_int_t parameters = 0;
    for (size_t i = 0; i < whisper->network.parameters.count; i++) {
        parameters +=
            (json_int_t)(tensor_size(whisper->network.parameters.items[i].weight->values) /
                         sizeof(float));
    }
    Buffer path = {0};
    utf8_append_repaired(&path, folder, strlen(folder));
    json_t *facts =
        json_pack("{ss ss sI si si si si si si si si ss ss sI ss}", "architecture", "whisper",
                  "folder", buffer_text(&path), "parameters", parameters, "width", config->width,
                  "encoder_layers", config->encoder.layers, "encoder_heads", config->encoder.heads,
                  "decoder_layers", config->decoder.layers, "decoder_heads", config->decoder.heads,
                  "mel_bins", config->mel_bins, "vocabulary", config->vocabulary, "languages",
                  whisper->multilingual ? whisper->tokens.language_count : 1, "language",
                  whisper->language < 0 ? "auto" : whisper_languages[whisper->language].code,
                  "precision", whisper->quantized ? "int8" : "f32", "weight_bytes",
                  (json_int_t)whisper->weights.size, "kernels", kernels.name);
    model->description = facts ? json_dumps(facts, 0) : NULL;
    json_decref(facts);
    buffer_free(&path);
    return model->description || FAIL_MEMORY(error);
}

asr_status asr_model_pull(const asr_options *options, asr_progress *progress, void *user,
                          char **folder, asr_error *error)
{
    Error cause;
    *folder = model_locate(model_name(options), (Progress){progress, user}, &cause);
    return api_status(*folder, &cause, error);
}

asr_status asr_model_open(const asr_options *options, asr_progress *progress, void *user,
                          asr_model **model, asr_error *error)
{
    Error cause;
    char *folder = NULL;
    bool quantized = !options || options->precision == PRECISION_INT8;
    *model = allocate(1, sizeof **model, &cause);
    bool ok =
        *model && asr_model_pull(options, progress, user, &folder, &cause) == ASR_OK &&
        whisper_open(&(*model)->whisper, folder, quantized, (Progress){progress, user}, &cause) &&
        describe(*model, folder, &cause);
    free(folder);
    if (ok) {
        (*model)->whisper.ignores_translate = is_published_turbo(model_name(options));
    } else {
        asr_model_free(*model);
        *model = NULL;
    }
    return api_status(ok, &cause, error);
}

const char *asr_model_describe(const asr_model *model)
{
    return model->description;
}

void asr_model_free(asr_model *model)
{
    if (!model) return;
    whisper_close(&model->whisper);
    free(model->description);
    free(model);
}
