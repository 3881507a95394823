#include "api/model.h"

#include <stdlib.h>
#include <string.h>

#include "api/status.h"
#include "base/json.h"
#include "base/text/utf8.h"
#include "decode/decoder.h"
#include "frontend/features/log_mel.h"
#include "models/registry/locate.h"
#include "store/hub/hub.h"

static const char *model_name(const asr_options *options)
{
    return options && options->model ? options->model : model_default_name();
}

static Reporter reporter_of(const asr_options *options, asr_progress *progress, void *user)
{
    Reporter reporter = options ? options->reporter : (Reporter){0};
    if (progress) reporter.progress = (Progress){progress, user};
    return reporter;
}

static const char *own_language(const Model *model)
{
    const char *code = model_language_label(model, model->language).code;
    return !model->language ? "auto" : code ? code : "unknown";
}

static bool describe(asr_model *handle, Error *error)
{
    const Model *model = model_set_first(handle->set);
    const char *folder = model->folder;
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
    json_t *facts = json_object();
    json_t *own = json_pack(
        "{ss ss sI si si si si si si si si ss sf ss sf ss sI ss sb ss ss*}", "architecture",
        model->family->model_type, "folder", buffer_text(&path), "parameters", parameters, "width",
        config->width, "encoder_layers", config->encoder.layers, "encoder_heads",
        config->encoder.heads, "decoder_layers", config->decoder.layers, "decoder_heads",
        config->decoder.heads, "mel_bins", config->mel_bins, "vocabulary", config->vocabulary,
        "languages", model_count_languages(model), "language", own_language(model),
        "window_seconds", text ? 0.0 : (double)model->window_frames / MEL_FRAMES_PER_SECOND,
        "decoders", decoders_of(model).text, "ctc_weight", model->ctc_weight, "precision",
        model->quantized ? "int8" : "f32", "weight_bytes", (json_int_t)model->weights.size,
        "kernels", kernels.name, "short_context", model->short_context, "source",
        text ? "text" : "audio", "credit", model->family->credit);
    bool ok = model_set_describe(handle->set, facts);
    ok &= json_object_update_new(facts, own) == 0;
    handle->description = ok ? json_to_text(facts, JSON_REAL_PRECISION(6)) : NULL;
    json_decref(facts);
    buffer_free(&path);
    return handle->description || FAIL_MEMORY(error);
}

asr_status asr_model_pull(const asr_options *options, asr_progress *progress, void *user,
                          char **folder, asr_error *error)
{
    Error cause;
    const char *name = model_name(options);
    Reporter reporter = reporter_of(options, progress, user);
    *folder = model_name_is_auto(name) ? model_set_pull_auto(reporter, &cause)
                                       : model_pull(name, reporter.progress, &cause);
    return api_status(*folder, &cause, error);
}

asr_status asr_model_open(const asr_options *options, asr_progress *progress, void *user,
                          asr_model **model, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    bool quantized = !options || options->precision == PRECISION_INT8;
    int device = options ? options->device : DEVICE_CPU;
    /* A GPU rounds the floats in its own way, and int8 would only have cost them precision. */
    ModelPrecision precision = {quantized, quantized && device == DEVICE_CPU};
    *model = allocate(1, sizeof **model, &cause);
    if (*model && device_probe(device, &cause))
        (*model)->set = model_set_open(model_name(options), precision,
                                       reporter_of(options, progress, user), &cause);
    bool ok = *model && (*model)->set && describe(*model, &cause);
    if (!ok) {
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
    model_set_free(model->set);
    free(model->description);
    free(model);
}
