#include "models/parakeet/config.h"

#include <string.h>

enum {
    MAX_WIDTH = 8192,
    MAX_HIDDEN = 32768,
    MAX_LAYERS = 128,
    MAX_MEL_BINS = 256,
    MAX_TAPS = 255,
    MAX_STEP = 100
};

/* A key that is absent has transformers' default, or is an error if that is negative. */
typedef struct {
    const char *key;
    int *field;
    int least, most, usual;
} ParakeetSize;

static bool read_sizes(const json_t *object, const ParakeetSize *sizes, size_t count, Error *error)
{
    for (const ParakeetSize *size = sizes; size < sizes + count; size++) {
        const json_t *value = json_object_get(object, size->key);
        json_int_t number = !value                   ? size->usual
                            : json_is_integer(value) ? json_integer_value(value)
                                                     : -1;
        if (number < size->least || number > size->most) {
            if (size->least == size->most)
                return FAIL(error, ASR_ERROR_FORMAT, "only %d is supported for %s", size->least,
                            size->key);
            return FAIL(error, ASR_ERROR_FORMAT, "%s must be a whole number from %d to %d",
                        size->key, size->least, size->most);
        }
        if (size->field) *size->field = (int)number;
    }
    return true;
}

static bool require_activation(const json_t *object, const char *key, const char *wanted,
                               Error *error)
{
    const char *name = json_string_value(json_object_get(object, key));
    return !name || strcmp(name, wanted) == 0 ||
           FAIL(error, ASR_ERROR_FORMAT, "%s is %s, and only %s is supported", key, name, wanted);
}

static bool read_encoder(const json_t *json, TransformerConfig *shape, Error *error)
{
    if (!json_is_object(json)) return FAIL(error, ASR_ERROR_FORMAT, "it has no encoder_config");
    int factor = 0;
    const ParakeetSize sizes[] = {
        {"num_mel_bins", &shape->mel_bins, 1, MAX_MEL_BINS, 80},
        {"hidden_size", &shape->width, 2, MAX_WIDTH, 1024},
        {"num_hidden_layers", &shape->encoder.layers, 1, MAX_LAYERS, 24},
        {"num_attention_heads", &shape->encoder.heads, 1, MAX_WIDTH, 8},
        {"intermediate_size", &shape->encoder.hidden, 1, MAX_HIDDEN, 4096},
        {"conv_kernel_size", &shape->convolution_taps, 1, MAX_TAPS, 9},
        {"subsampling_conv_channels", &shape->stem_channels, 1, 1024, 256},
        {"subsampling_conv_kernel_size", NULL, PLANAR_TAPS, PLANAR_TAPS, PLANAR_TAPS},
        {"subsampling_conv_stride", NULL, 2, 2, 2},
        {"subsampling_factor", &factor, 2, 2 << (MAX_STEM_HALVINGS - 1), 8},
    };
    if (!read_sizes(json, sizes, COUNT_OF(sizes), error) ||
        !require_activation(json, "hidden_act", "silu", error) ||
        !require_activation(json, "subsampler_hidden_act", "relu", error))
        return false;
    while (transformer_stride(shape) < factor) shape->extra_halvings++;
    if (transformer_stride(shape) != factor)
        return FAIL(error, ASR_ERROR_FORMAT, "subsampling_factor must be 2, 4 or 8");
    if (shape->convolution_taps % 2 == 0)
        return FAIL(error, ASR_ERROR_FORMAT, "conv_kernel_size must be odd");
    shape->scaled_inputs = !json_is_false(json_object_get(json, "scale_input"));
    shape->conformer =
        (ConformerConfig){true, json_is_false(json_object_get(json, "attention_bias")),
                          json_is_false(json_object_get(json, "convolution_bias"))};
    return (shape->width % 2 == 0 && shape->width % shape->encoder.heads == 0) ||
           FAIL(error, ASR_ERROR_FORMAT,
                "hidden_size must be even, and a multiple of num_attention_heads");
}

static bool read_durations(const json_t *list, TdtConfig *tdt, Error *error)
{
    size_t count = list ? json_array_size(list) : 5;
    bool ok = count && count <= MAX_DURATIONS;
    for (size_t i = 0; ok && i < count; i++) {
        const json_t *value = json_array_get(list, i);
        ok = !list || json_in_range(value, 0, MAX_STEP);
        tdt->durations[tdt->duration_count++] = list ? (int)json_integer_value(value) : (int)i;
    }
    return ok ||
           FAIL(error, ASR_ERROR_FORMAT, "durations must list 1 to %d whole numbers from 0 to %d",
                MAX_DURATIONS, MAX_STEP);
}

static bool read_head(const json_t *json, ParakeetConfig *config, Error *error)
{
    TransformerConfig *shape = &config->network;
    const char *type = json_string_value(json_object_get(json, "model_type"));
    shape->ctc = strcmp(type, "parakeet_ctc") == 0;
    shape->head = shape->ctc ? HEAD_NONE : HEAD_TDT;
    if (!read_sizes(
            json, &(ParakeetSize){"vocab_size", &shape->vocabulary, 2, TOKENIZER_MAX_SIZE - 1, -1},
            1, error))
        return false;
    int last = shape->vocabulary - 1;
    const ParakeetSize sizes[] = {
        {shape->ctc ? "pad_token_id" : "blank_token_id", &config->blank, 0, last, last},
        {"decoder_hidden_size", &shape->tdt.width, 1, MAX_WIDTH, 640},
        {"num_decoder_layers", &shape->tdt.layers, 1, MAX_PREDICTOR_LAYERS, 2},
        {"max_symbols_per_step", &config->most_in_a_frame, 1, MAX_STEP, 10},
    };
    if (shape->ctc) return read_sizes(json, sizes, 1, error);
    return read_sizes(json, sizes, COUNT_OF(sizes), error) &&
           require_activation(json, "hidden_act", "relu", error) &&
           (strcmp(type, "parakeet_tdt") != 0 ||
            read_durations(json_object_get(json, "durations"), &shape->tdt, error));
}

bool parakeet_read_config(const json_t *json, const WeightFiles *files, ParakeetConfig *config,
                          Error *error)
{
    *config = (ParakeetConfig){
        .network = {.encoder.position_kind = POSITIONS_RELATIVE, .stem = STEM_SEPARABLE}};
    if (!read_encoder(json_object_get(json, "encoder_config"), &config->network, error))
        return false;
    if (files) {
        ConformerConfig *conformer = &config->network.conformer;
        conformer->unbiased_linears =
            !checkpoint_has(files->checkpoint, "encoder.layers.0.self_attn.q_proj.bias");
        conformer->unbiased_convolutions =
            !checkpoint_has(files->checkpoint, "encoder.layers.0.conv.pointwise_conv1.bias");
    }
    return read_head(json, config, error);
}

static bool read_features(const json_t *json, MelConfig *mel, Error *error)
{
    const ParakeetSize sizes[] = {
        {"sampling_rate", NULL, ASR_SAMPLE_RATE, ASR_SAMPLE_RATE, ASR_SAMPLE_RATE},
        {"hop_length", NULL, MEL_HOP, MEL_HOP, MEL_HOP},
        {"win_length", NULL, 400, 400, 400},
        {"feature_size", NULL, mel->bins, mel->bins, mel->bins},
        {"n_fft", &mel->fft_size, 400, 1024, 512},
    };
    const json_t *share = json_object_get(json, "preemphasis");
    mel->preemphasis = share ? (float)json_number_value(share) : 0.97f;
    return read_sizes(json, sizes, COUNT_OF(sizes), error) &&
           ((mel->preemphasis >= 0 && mel->preemphasis <= 1) ||
            FAIL(error, ASR_ERROR_FORMAT, "preemphasis must be from 0 to 1"));
}

bool parakeet_read_frontend(const char *folder, int bins, MelConfig *mel, Error *error)
{
    *mel = (MelConfig){bins, .symmetric_window = true, .keeps_faint = true};
    json_t *features = NULL;
    const char *file = NULL;
    bool ok = model_read_processor(folder, &features, &file, error) &&
              in_model_file(folder, file, read_features(features, mel, error), error);
    json_decref(features);
    return ok;
}
