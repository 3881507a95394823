#include "decode/model.h"

#include <stdlib.h>
#include <string.h>

void model_close(Model *model)
{
    transformer_free(&model->own_network);
    weights_free(&model->weights);
    tokenizer_free(model->own_tokenizer);
    free(model->name);
    free(model->folder);
    free(model->suppressed);
    free(model->alignment_heads);
    free(model->unlisted_language);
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

/* transformers 5 nests them in the processor's file. */
bool model_read_processor(const char *folder, json_t **features, const char **file, Error *error)
{
    json_t *processor = NULL;
    *features = NULL;
    *file = "processor_config.json";
    if (!json_read_optional(folder, *file, &processor, error)) return false;
    *features = json_incref(json_object_get(processor, "feature_extractor"));
    json_decref(processor);
    if (*features) return true;
    *file = "preprocessor_config.json";
    return json_read_optional(folder, *file, features, error);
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
