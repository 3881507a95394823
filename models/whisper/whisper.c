#include "models/whisper/whisper.h"

#include <stdlib.h>

#include "models/whisper/config.h"
#include "models/whisper/languages.h"

static bool find_special_tokens(Whisper *model, Error *error)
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
    /* Files disagree on the first one's name, and some do not list timestamps. */
    tokens->no_speech = tokens->no_timestamps - 1;
    tokens->first_time = tokens->no_timestamps + 1;
    tokens->language_count = MIN(tokens->translate - tokens->start - 1, LANGUAGE_COUNT);
    if (tokens->language_count < 1 || tokens->first_time + 1 >= model->network.config.vocabulary) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "its language and timestamp tokens do not fit the model's vocabulary of %d",
                    model->network.config.vocabulary);
    }
    return true;
}

/* Passes `ok` on, after naming the file in a failure. */
static bool in_file(const char *path, bool ok, Error *error)
{
    if (!ok) error_prefix(error, "%s", path);
    return ok;
}

static bool read_description(Whisper *model, const char *config_path, const char *tokenizer_path,
                             const char *generation_path, Error *error)
{
    TransformerConfig shape;
    json_t *config = json_read_object(config_path, error);
    bool ok = config && in_file(config_path, whisper_read_shape(config, &shape, error), error) &&
              transformer_init(&model->network, &shape, error);
    json_decref(config);
    if (!ok) return false;

    model->tokenizer = tokenizer_load(tokenizer_path, error);
    if (!model->tokenizer || !in_file(tokenizer_path, find_special_tokens(model, error), error))
        return false;

    if (!path_exists(generation_path)) generation_path = config_path;
    json_t *generation = json_read_object(generation_path, error);
    ok = generation &&
         in_file(generation_path, whisper_read_generation(generation, model, error), error);
    json_decref(generation);
    return ok;
}

bool whisper_open(Whisper *model, const char *folder, bool quantized, Progress progress,
                  Error *error)
{
    *model = (Whisper){.quantized = quantized};
    char *config = text_format(error, "%s/config.json", folder);
    char *tokenizer = text_format(error, "%s/tokenizer.json", folder);
    char *generation = text_format(error, "%s/generation_config.json", folder);
    /* First, because it knows what to say about a model in another format. */
    Checkpoint *checkpoint = checkpoint_open(folder, error);
    bool ok = config && tokenizer && generation && checkpoint &&
              read_description(model, config, tokenizer, generation, error) &&
              weights_load(&model->weights, folder, checkpoint, &model->network.parameters,
                           quantized, progress, error);
    checkpoint_close(checkpoint);
    free(config);
    free(tokenizer);
    free(generation);
    return ok;
}

void whisper_close(Whisper *model)
{
    transformer_free(&model->network);
    weights_free(&model->weights);
    tokenizer_free(model->tokenizer);
    free(model->suppressed);
    free(model->alignment_heads);
    *model = (Whisper){0};
}

void whisper_append_bytes(const Whisper *model, const int32_t *tokens, int count, Buffer *bytes)
{
    for (int i = 0; i < count; i++) {
        if (tokens[i] >= model->tokens.end) continue;
        size_t size = 0;
        const char *piece = tokenizer_bytes(model->tokenizer, tokens[i], &size);
        buffer_append(bytes, piece, size);
    }
}
