#include "models/whisper/config.h"

#include <string.h>

enum { MAX_WIDTH = 8192, MAX_HIDDEN = 32768, MAX_LAYERS = 128, MAX_MEL_BINS = 256 };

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
        if (!json_in_range(value, sizes[i].least, sizes[i].most)) {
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
    if (activation && strcmp(activation, "gelu") != 0 && strcmp(activation, "gelu_python") != 0) {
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

bool whisper_read_configs(WhisperConfigs *configs, const ModelSource *source, json_t *config,
                          Error *error)
{
    bool adapted =
        source->adapter_folder && folder_holds(source->adapter_folder, GENERATION_CONFIG);
    const char *folder = adapted ? source->adapter_folder : source->folder;
    *configs = (WhisperConfigs){config, NULL, folder, GENERATION_CONFIG};
    if (!json_read_optional(folder, GENERATION_CONFIG, &configs->generation, error)) return false;
    if (!configs->generation)
        *configs = (WhisperConfigs){config, json_incref(config), folder, "config.json"};
    return true;
}

/* Its other keys repeat what the network's shape decides, or are not read by transformers either.
 */
static bool check_features(const json_t *features, Error *error)
{
    static const struct {
        const char *key;
        double value;
    } fixed[] = {{"sampling_rate", 16000},
                 {"n_fft", 400},
                 {"hop_length", 160},
                 {"padding_value", 0},
                 {"dither", 0}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        const json_t *value = json_object_get(features, fixed[i].key);
        if (json_is_number(value) && json_number_value(value) != fixed[i].value)
            return FAIL(error, ASR_ERROR_FORMAT, "%s is %g, and only Whisper's %g is supported",
                        fixed[i].key, json_number_value(value), fixed[i].value);
    }
    const char *side = json_string_value(json_object_get(features, "padding_side"));
    return !side || strcmp(side, "right") == 0 ||
           FAIL(error, ASR_ERROR_FORMAT, "padding_side is %s, and only right is supported", side);
}

bool whisper_check_features(const char *folder, Error *error)
{
    json_t *features = NULL;
    const char *file = NULL;
    bool ok = model_read_processor(folder, &features, &file, error) &&
              in_model_file(folder, file, check_features(features, error), error);
    json_decref(features);
    return ok;
}
