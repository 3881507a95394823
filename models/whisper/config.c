#include "models/whisper/config.h"

#include <stdlib.h>
#include <string.h>

#include "models/whisper/languages.h"

enum { MAX_WIDTH = 8192, MAX_HIDDEN = 32768, MAX_LAYERS = 128, MAX_MEL_BINS = 256 };
enum { FIRST_MULTILINGUAL_VOCABULARY = 51865 };

static bool in_range(const json_t *value, json_int_t least, json_int_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= most;
}

static bool read_sizes(const json_t *config, TransformerConfig *shape, Error *error)
{
    const struct {
        const char *key;
        int *field;
        int least, most;
    } sizes[] = {
        {"num_mel_bins", &shape->mel_bins, 1, MAX_MEL_BINS},
        {"d_model", &shape->width, 1, MAX_WIDTH},
        {"vocab_size", &shape->vocabulary, 1, TOKENIZER_MAX_SIZE},
        {"encoder_layers", &shape->encoder.layers, 1, MAX_LAYERS},
        {"encoder_attention_heads", &shape->encoder.heads, 1, MAX_WIDTH},
        {"encoder_ffn_dim", &shape->encoder.hidden, 1, MAX_HIDDEN},
        {"max_source_positions", &shape->encoder.positions, 50, 6000},
        {"decoder_layers", &shape->decoder.layers, 1, MAX_LAYERS},
        {"decoder_attention_heads", &shape->decoder.heads, 1, MAX_WIDTH},
        {"decoder_ffn_dim", &shape->decoder.hidden, 1, MAX_HIDDEN},
        {"max_target_positions", &shape->decoder.positions, 16, 4096},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const json_t *value = json_object_get(config, sizes[i].key);
        if (!in_range(value, sizes[i].least, sizes[i].most)) {
            return FAIL(error, ASR_ERROR_FORMAT, "%s must be a whole number from %d to %d",
                        sizes[i].key, sizes[i].least, sizes[i].most);
        }
        *sizes[i].field = (int)json_integer_value(value);
    }
    return true;
}

bool whisper_read_shape(const json_t *config, TransformerConfig *shape, Error *error)
{
    const char *activation = json_string_value(json_object_get(config, "activation_function"));
    if (activation && strcmp(activation, "gelu") != 0) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "activation_function is %s, and only gelu is supported", activation);
    }
    /* `scale_embedding` is not read, because transformers never applies it to Whisper. */
    *shape = (TransformerConfig){
        .tied_output = !json_is_false(json_object_get(config, "tie_word_embeddings"))};
    if (!read_sizes(config, shape, error)) return false;
    return (shape->width % shape->encoder.heads == 0 && shape->width % shape->decoder.heads == 0) ||
           FAIL(error, ASR_ERROR_FORMAT, "d_model must be a multiple of the number of heads");
}

/* A fine-tuned model names its language as "hi", "hindi" or "<|hi|>", or forces its token. */
static bool read_language(const json_t *generation, Model *model, Error *error)
{
    const json_t *declared = json_object_get(generation, "is_multilingual");
    model->multilingual = json_is_boolean(declared)
                              ? json_is_true(declared)
                              : model->network->config.vocabulary >= FIRST_MULTILINGUAL_VOCABULARY;
    model->language = model->multilingual ? -1 : LANGUAGE_ENGLISH;
    if (!model->multilingual) return true;

    const char *name = json_string_value(json_object_get(generation, "language"));
    if (name) {
        char bare[32];
        name += strspn(name, "<|");
        snprintf(bare, sizeof bare, "%.*s", (int)strcspn(name, "|"), name);
        model->language = language_find(bare, error);
        return (model->language >= 0 && model->language < model->tokens.language_count) ||
               FAIL(error, ASR_ERROR_FORMAT, "the model has no token for its language, '%s'", bare);
    }
    /* The published config.json files force English, although their models detect the language. */
    if (json_object_get(generation, "model_type")) return true;
    const json_t *forced =
        json_array_get(json_array_get(json_object_get(generation, "forced_decoder_ids"), 0), 1);
    if (in_range(forced, model->tokens.start + 1,
                 model->tokens.start + model->tokens.language_count)) {
        model->language = (int)json_integer_value(forced) - model->tokens.start - 1;
    }
    return true;
}

static bool read_suppressed(const json_t *generation, Model *model, Error *error)
{
    const json_t *list = json_object_get(generation, "suppress_tokens");
    model->suppressed = allocate(json_array_size(list), sizeof *model->suppressed, error);
    if (!model->suppressed) return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *token = json_array_get(list, i);
        if (!in_range(token, 0, model->network->config.vocabulary - 1)) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "suppress_tokens holds something that is not a token");
        }
        /* The decoding rules govern the special tokens. */
        if (json_integer_value(token) >= model->tokens.end) continue;
        model->suppressed[model->suppressed_count++] = (int32_t)json_integer_value(token);
    }
    return true;
}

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
        usable = in_range(layer, 0, decoder.layers - 1) && in_range(head, 0, decoder.heads - 1);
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
    const char *unlisted = json_string_value(json_object_get(generation, UNLISTED_LANGUAGE_KEY));
    if (!unlisted) return true;
    if (model->language < 0)
        return FAIL(error, ASR_ERROR_FORMAT,
                    UNLISTED_LANGUAGE_KEY " needs the language whose token it borrows");
    model->language_text = text_format(error, "%s", unlisted);
    return model->language_text;
}

bool whisper_read_generation(const json_t *generation, Model *model, Error *error)
{
    free(model->suppressed);
    free(model->alignment_heads);
    free(model->language_text);
    model->suppressed = NULL;
    model->alignment_heads = NULL;
    model->language_text = NULL;
    model->suppressed_count = 0;
    model->guessed_heads = false;
    return read_language(generation, model, error) && read_tuning(generation, model, error) &&
           read_suppressed(generation, model, error) &&
           read_alignment_heads(generation, model, error);
}
