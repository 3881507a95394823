#include "api/model.h"

#include <stdlib.h>
#include <string.h>

#include "api/status.h"
#include "base/json.h"
#include "base/text/utf8.h"
#include "decode/decoder.h"
#include "frontend/features/log_mel.h"
#include "models/registry/locate.h"
#include "models/registry/registry.h"
#include "store/hub/hub.h"

static const char *model_name(const asr_options *options)
{
    return options && options->model ? options->model : model_default_name();
}

static const char *own_language(const Model *model)
{
    const char *code = model_language_label(model, model->language).code;
    return !model->language ? "auto" : code ? code : "unknown";
}

static bool describe(asr_model *handle, const char *folder, Error *error)
{
    const Model *model = &handle->model;
    const TransformerConfig *config = &model->network->config;
    Kernels kernels;
    if (!kernels_init(&kernels, error)) return false;
    json_int_t parameters = 0;
    for (size_t i = 0; i < model->network->parameters.count; i++) {
        parameters += (json_int_t)(tensor_size(model->network->parameters.items[i].weight->values) /
                                   sizeof(float));
    }
    bool text = config->source == SOURCE_TEXT;
    Buffer path = {0};
    utf8_append_repaired(&path, folder, strlen(folder));
    json_t *facts = json_pack(
        "{ss ss sI si si si si si si si si ss sf ss sf ss sI ss sb ss}", "architecture",
        model->family->model_type, "folder", buffer_text(&path), "parameters", parameters, "width",
        config->width, "encoder_layers", config->encoder.layers, "encoder_heads",
        config->encoder.heads, "decoder_layers", config->decoder.layers, "decoder_heads",
        config->decoder.heads, "mel_bins", config->mel_bins, "vocabulary", config->vocabulary,
        "languages", model_count_languages(model), "language", own_language(model),
        "window_seconds", text ? 0.0 : (double)model->window_frames / MEL_FRAMES_PER_SECOND,
        "decoders", decoders_of(model).text, "ctc_weight", model->ctc_weight, "precision",
        model->quantized ? "int8" : "f32", "weight_bytes", (json_int_t)model->weights.size,
        "kernels", kernels.name, "short_context", model->short_context, "source",
        text ? "text" : "audio");
    handle->description = facts ? json_to_text(facts, JSON_REAL_PRECISION(6)) : NULL;
    json_decref(facts);
    buffer_free(&path);
    return handle->description || FAIL_MEMORY(error);
}

asr_status asr_model_pull(const asr_options *options, asr_progress *progress, void *user,
                          char **folder, asr_error *error)
{
    Error cause;
    *folder = model_pull(model_name(options), (Progress){progress, user}, &cause);
    return api_status(*folder, &cause, error);
}

asr_status asr_model_open(const asr_options *options, asr_progress *progress, void *user,
                          asr_model **model, asr_error *error)
{
    Error cause;
    char *folder = NULL;
    bool quantized = !options || options->precision == PRECISION_INT8;
    int device = options ? options->device : DEVICE_CPU;
    *model = allocate(1, sizeof **model, &cause);
    if (*model && device_probe(device, &cause))
        folder = model_locate(model_name(options), (Progress){progress, user}, &cause);
    /* A GPU rounds the floats in its own way, and int8 would only have cost them precision. */
    bool ok = folder &&
              model_open(&(*model)->model, folder, quantized && device == DEVICE_CPU,
                         (Progress){progress, user}, &cause) &&
              describe(*model, folder, &cause);
    free(folder);
    if (ok) {
        (*model)->model.quantized = quantized;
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
    model_close(&model->model);
    free(model->description);
    free(model);
}
