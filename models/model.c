#include "models/model.h"

#include <stdlib.h>
#include <string.h>

#include "models/native/native.h"
#include "models/whisper/whisper.h"

static const Family *const families[] = {&whisper_family, &native_family};

const Family *model_family_of(const json_t *config, Error *error)
{
    const char *type = json_string_value(json_object_get(config, "model_type"));
    for (size_t i = 0; type && i < COUNT_OF(families); i++) {
        if (strcmp(type, families[i]->model_type) == 0) return families[i];
    }
    error_set(error, ASR_ERROR_FORMAT,
              "model_type is %s, and only whisper and " NATIVE_MODEL_TYPE " are supported%s",
              type ? type : "missing",
              type ? "" : "; for a converted model, use the one that it was converted from");
    return NULL;
}

static bool find_family(Model *model, const json_t *config, Error *error)
{
    model->family = model_family_of(config, error);
    return model->family;
}

static bool read_description(Model *model, const ModelSource *source, Error *error)
{
    const char *folder = source->folder;
    char *path = text_format(error, "%s/config.json", folder);
    json_t *config = path ? json_read_object(path, error) : NULL;
    bool ok = config &&
              in_model_file(folder, "config.json", find_family(model, config, error), error) &&
              model->family->read(model, source, config, error);
    json_decref(config);
    free(path);
    return ok;
}

bool model_open(Model *model, const char *folder, bool quantized, Progress progress, Error *error)
{
    *model = (Model){.quantized = quantized};
    /* First, because it knows what to say about a model in another format. */
    WeightFiles files;
    bool ok = weight_files_open(&files, folder, progress, error) &&
              read_description(model,
                               &(ModelSource){files.folder, files.adapter_folder, &files, progress},
                               error) &&
              weights_load(&model->weights, &files, &model->own_network.parameters, quantized,
                           progress, error);
    model->ignores_translate =
        ok && model->family->is_whisper && whisper_is_published_turbo(model, &files);
    weight_files_close(&files);
    return ok;
}

bool model_open_with(Model *model, const char *folder, WeightSource source, Error *error)
{
    *model = (Model){.quantized = true};
    return read_description(model, &(ModelSource){.folder = folder}, error) &&
           weights_pack(&model->weights, source, &model->own_network.parameters, error);
}

void model_close(Model *model)
{
    transformer_free(&model->own_network);
    weights_free(&model->weights);
    tokenizer_free(model->own_tokenizer);
    free(model->suppressed);
    free(model->alignment_heads);
    free(model->language_text);
    free(model->languages);
    free(model->tokenizer_folder);
    *model = (Model){0};
}

void model_append_bytes(const Model *model, const int32_t *tokens, int count, Buffer *bytes)
{
    for (int i = 0; i < count; i++) {
        if (!model_is_text(model, tokens[i])) continue;
        size_t size = 0;
        const char *piece = tokenizer_bytes(model->tokenizer, tokens[i], &size);
        buffer_append(bytes, piece, size);
    }
}

bool model_create_network(Model *model, const TransformerConfig *shape, Error *error)
{
    model->network = &model->own_network;
    return transformer_init(&model->own_network, shape, error);
}

bool model_create_parts(Model *model, const char *folder, const TransformerConfig *shape,
                        Error *error)
{
    if (!model_create_network(model, shape, error)) return false;
    char *path = text_format(error, "%s/tokenizer.json", folder);
    model->tokenizer = model->own_tokenizer = path ? tokenizer_load(path, error) : NULL;
    free(path);
    return model->tokenizer;
}

bool model_guess_alignment_heads(Model *model, Error *error)
{
    model->guessed_heads = true;
    StackConfig decoder = model->network->config.decoder;
    int count = decoder.layers * decoder.heads;
    model->alignment_heads = allocate(count, sizeof *model->alignment_heads, error);
    for (int i = 0; model->alignment_heads && i < count; i++)
        model->alignment_heads[i] = i / decoder.heads >= decoder.layers / 2;
    return model->alignment_heads;
}
