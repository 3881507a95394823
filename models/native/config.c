#include "models/native/config.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text/utf8.h"
#include "frontend/features/log_mel.h"
#include "models/native/combinations.h"
#include "search/search.h"
#include "text/tokenizer/tokenizer.h"
#include "text/tokenizer/vocabulary.h"

enum { MAX_WIDTH = 8192, MAX_HIDDEN = 32768, MAX_LAYERS = 128, MAX_POSITIONS = 32768 };

typedef enum { KEY_INT, KEY_REAL, KEY_SWITCH, KEY_CHOICE } KeyType;

typedef struct {
    const char *name;
    KeyType type;
    size_t offset;
    double least, most;
    const char *choices[5]; /* an int from 0 to `most` is stored as one of these */
} Key;

#define NETWORK(field) .offset = offsetof(NativeConfig, network.field)
#define POSITION_KINDS                                                                             \
    {                                                                                              \
        "learned", "sinusoidal", "rotary", "relative"                                              \
    }

static const Key keys[] = {
    {"mel_bins", KEY_INT, NETWORK(mel_bins), 1, MEL_MAX_BINS, {0}},
    {"width", KEY_INT, NETWORK(width), 1, MAX_WIDTH, {0}},
    {"vocabulary", KEY_INT, NETWORK(vocabulary), FIRST_TEXT_TOKEN + 1, TOKENIZER_MAX_SIZE, {0}},
    {"stem", KEY_CHOICE, NETWORK(stem), 0, 2, {"1d", "2d", "separable"}},
    {"stem_channels", KEY_INT, NETWORK(stem_channels), 0, 1024, {0}},
    {"extra_halvings", KEY_INT, NETWORK(extra_halvings), 0, MAX_STEM_HALVINGS - 1, {0}},
    {"encoder_layers", KEY_INT, NETWORK(encoder.layers), 1, MAX_LAYERS, {0}},
    {"encoder_heads", KEY_INT, NETWORK(encoder.heads), 1, MAX_WIDTH, {0}},
    {"encoder_hidden", KEY_INT, NETWORK(encoder.hidden), 1, MAX_HIDDEN, {0}},
    {"encoder_positions", KEY_INT, NETWORK(encoder.positions), 2, MAX_POSITIONS, {0}},
    {"encoder_position_kind", KEY_CHOICE, NETWORK(encoder.position_kind), 0, 3, POSITION_KINDS},
    {"decoder_layers", KEY_INT, NETWORK(decoder.layers), 1, MAX_LAYERS, {0}},
    {"decoder_heads", KEY_INT, NETWORK(decoder.heads), 1, MAX_WIDTH, {0}},
    {"decoder_hidden", KEY_INT, NETWORK(decoder.hidden), 1, MAX_HIDDEN, {0}},
    {"decoder_positions", KEY_INT, NETWORK(decoder.positions), 2, MAX_POSITIONS, {0}},
    {"decoder_position_kind", KEY_CHOICE, NETWORK(decoder.position_kind), 0, 2, POSITION_KINDS},
    {"norm", KEY_CHOICE, NETWORK(norm), 0, 1, {"pre", "post"}},
    {"convolution_taps", KEY_INT, NETWORK(convolution_taps), 0, 255, {0}},
    {"scaled_inputs", KEY_SWITCH, NETWORK(scaled_inputs), 0, 1, {0}},
    {"tied_output", KEY_SWITCH, NETWORK(tied_output), 0, 1, {0}},
    {"ctc", KEY_SWITCH, NETWORK(ctc), 0, 1, {0}},
    {"ctc_weight", KEY_REAL, offsetof(NativeConfig, ctc_weight), 0, 1, {0}},
    {"longest_seconds", KEY_REAL, offsetof(NativeConfig, longest_seconds), 0.1, 600, {0}},

    /* From here on a key may be absent, and is then 0. */
    {"encoder_context", KEY_INT, NETWORK(encoder.context), 0, MAX_POSITIONS, {0}},
    {"decoder_context", KEY_INT, NETWORK(decoder.context), 0, MAX_POSITIONS, {0}},
    {"attention",
     KEY_CHOICE,
     NETWORK(cross.kind),
     0,
     4,
     {"ordinary", "location", "hard", "chunk", "lookback"}},
    {"text_only_layers", KEY_INT, NETWORK(cross.text_only_layers), 0, MAX_LAYERS, {0}},
    {"location_taps", KEY_INT, NETWORK(cross.location_taps), 0, 1023, {0}},
    {"stop_heads", KEY_INT, NETWORK(cross.stop_heads), 0, MAX_WIDTH, {0}},
    {"chunk_width", KEY_INT, NETWORK(cross.chunk_width), 0, MAX_POSITIONS, {0}},
    {"stop_spread", KEY_INT, NETWORK(cross.stop_spread), 0, MAX_POSITIONS, {0}},
    {"translates", KEY_SWITCH, offsetof(NativeConfig, translates), 0, 1, {0}},
    {"source", KEY_CHOICE, NETWORK(source), 0, 1, {"audio", "text"}},
    {"encoder_chunk", KEY_INT, NETWORK(chunk), 0, MAX_POSITIONS, {0}},
    {"views", KEY_CHOICE, NETWORK(views), 0, 3, {"none", "consistent", "parallel", "fine"}},
    {"decoder",
     KEY_CHOICE,
     NETWORK(head),
     0,
     4,
     {"attention", "transducer", "cmlm", "one-pass", "mask-ctc"}},
    {"row_length", KEY_INT, NETWORK(row_length), 0, MAX_HYPOTHESIS_LENGTH, {0}},
    {"length_scale", KEY_REAL, offsetof(NativeConfig, length_scale), 0, 10, {0}},
    {"copy", KEY_SWITCH, NETWORK(copies), 0, 1, {0}},
};

static double value_of(const Key *key, const NativeConfig *config)
{
    const void *field = (const char *)config + key->offset;
    if (key->type == KEY_REAL) return *(const double *)field;
    return key->type == KEY_SWITCH ? *(const bool *)field : *(const int *)field;
}

static bool in_range(const Key *key, double value)
{
    return value >= key->least && value <= key->most;
}

static bool refuse(const Key *key, Error *error)
{
    if (key->type == KEY_SWITCH)
        return FAIL(error, ASR_ERROR_FORMAT, "%s must be true or false", key->name);
    if (key->type != KEY_CHOICE) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s must be a %s from %.10g to %.10g", key->name,
                    key->type == KEY_INT ? "whole number" : "number", key->least, key->most);
    }
    error_set(error, ASR_ERROR_FORMAT, "%s must be %s", key->name, key->choices[0]);
    for (int i = 1; i <= key->most; i++) {
        Error so_far = *error;
        error_set(error, ASR_ERROR_FORMAT, "%s or %s", so_far.message, key->choices[i]);
    }
    return false;
}

static bool check_stack(const char *name, StackConfig stack, int width, Error *error)
{
    if (width % stack.heads) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s_heads (%d) must divide width (%d)", name,
                    stack.heads, width);
    }
    if (stack.position_kind == POSITIONS_ROTARY && width / stack.heads % 2) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s_heads (%d) must divide width (%d) into even parts, for rotary positions",
                    name, stack.heads, width);
    }
    bool relative = stack.position_kind == POSITIONS_RELATIVE;
    return (stack.position_kind != POSITIONS_SINUSOIDAL && !relative) || width % 2 == 0 ||
           FAIL(error, ASR_ERROR_FORMAT, "width (%d) must be even, for %s positions", width,
                relative ? "relative" : "sinusoidal");
}

static bool check_cross_attention(const CrossConfig *cross, StackConfig decoder, Error *error)
{
    if (cross->text_only_layers >= decoder.layers) {
        return FAIL(
            error, ASR_ERROR_FORMAT,
            "text_only_layers (%d) must be less than decoder_layers (%d), or nothing listens",
            cross->text_only_layers, decoder.layers);
    }
    if (cross->kind == ATTENTION_LOCATION && cross->location_taps % 2 == 0)
        return FAIL(error, ASR_ERROR_FORMAT, "location_taps must be odd");
    if (cross->kind == ATTENTION_CHUNK && !cross->chunk_width)
        return FAIL(error, ASR_ERROR_FORMAT, "chunk_width must be at least 1");
    return !cross_has_stops(cross) ||
           (cross->stop_heads && decoder.heads % cross->stop_heads == 0) ||
           FAIL(error, ASR_ERROR_FORMAT, "stop_heads (%d) must divide decoder_heads (%d)",
                cross->stop_heads, decoder.heads);
}

bool native_config_check(const NativeConfig *config, Error *error)
{
    const TransformerConfig *network = &config->network;
    for (const Key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (!in_range(key, value_of(key, config))) return refuse(key, error);
    }
    if (network->stem != STEM_1D && !network->stem_channels)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "stem_channels must be at least 1 for a 2d or separable stem");
    if (network->convolution_taps && network->convolution_taps % 2 == 0)
        return FAIL(error, ASR_ERROR_FORMAT, "convolution_taps must be odd, or 0 for none");
    if (config->language && !utf8_valid(config->language, strlen(config->language)))
        return FAIL(error, ASR_ERROR_FORMAT, "language must be valid UTF-8");
    return check_stack("encoder", network->encoder, network->width, error) &&
           check_stack("decoder", network->decoder, network->width, error) &&
           check_cross_attention(&network->cross, network->decoder, error) &&
           combinations_check(network, error);
}

static json_t *key_to_json(const Key *key, const NativeConfig *config)
{
    double value = value_of(key, config);
    if (key->type == KEY_CHOICE) return json_string(key->choices[(int)value]);
    if (key->type == KEY_SWITCH) return json_boolean(value != 0);
    return key->type == KEY_INT ? json_integer((json_int_t)value) : json_real(value);
}

bool native_config_write(const NativeConfig *config, const char *folder, Error *error)
{
    if (!native_config_check(config, error)) return false;
    json_t *object = json_pack("{ss si ss?}", "model_type", NATIVE_MODEL_TYPE, "format_version",
                               NATIVE_FORMAT_VERSION, "language", config->language);
    bool ok = object;
    for (const Key *key = keys; ok && key < keys + COUNT_OF(keys); key++)
        ok = json_object_set_new(object, key->name, key_to_json(key, config)) == 0;
    char *path = text_format(error, "%s/config.json", folder);
    ok = path && json_write(path, ok ? object : NULL, error);
    json_decref(object);
    free(path);
    return ok;
}

static bool key_from_json(const Key *key, const json_t *value, NativeConfig *config)
{
    void *field = (char *)config + key->offset;
    switch (key->type) {
    case KEY_INT:
        if (!json_is_integer(value) || !in_range(key, json_number_value(value))) return false;
        *(int *)field = (int)json_integer_value(value);
        return true;
    case KEY_REAL:
        *(double *)field = json_number_value(value);
        return json_is_number(value);
    case KEY_SWITCH:
        *(bool *)field = json_is_true(value);
        return json_is_boolean(value);
    case KEY_CHOICE:
        for (int i = 0; json_is_string(value) && i <= key->most; i++) {
            *(int *)field = i;
            if (strcmp(json_string_value(value), key->choices[i]) == 0) return true;
        }
    }
    return false;
}

static bool check_format(const json_t *object, Error *error)
{
    const char *type = json_string_value(json_object_get(object, "model_type"));
    if (!type || strcmp(type, NATIVE_MODEL_TYPE) != 0) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "model_type is %s, so this is not a model that asr train made",
                    type ? type : "missing");
    }
    json_int_t version = json_integer_value(json_object_get(object, "format_version"));
    if (version < 1)
        return FAIL(error, ASR_ERROR_FORMAT, "format_version must be a whole number from 1 up");
    return version <= NATIVE_FORMAT_VERSION ||
           FAIL(error, ASR_ERROR_FORMAT,
                "format_version is %lld, and asr %s reads up to %d; install a newer asr",
                (long long)version, ASR_VERSION, NATIVE_FORMAT_VERSION);
}

bool native_config_parse(const json_t *object, NativeConfig *config, Error *error)
{
    *config = (NativeConfig){0};
    if (!check_format(object, error)) return false;
    bool required = true;
    for (const Key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const json_t *value = json_object_get(object, key->name);
        required &= key->offset != offsetof(NativeConfig, network.encoder.context);
        if ((value || required) && !key_from_json(key, value, config)) return refuse(key, error);
    }
    if (!native_config_check(config, error)) return false;
    const json_t *language = json_object_get(object, "language");
    if (!language || json_is_null(language)) return true;
    if (!json_is_string(language))
        return FAIL(error, ASR_ERROR_FORMAT, "language must be a string or null");
    config->language = text_format(error, "%s", json_string_value(language));
    return config->language;
}

bool native_config_read(const char *folder, NativeConfig *config, Error *error)
{
    *config = (NativeConfig){0};
    char *path = text_format(error, "%s/config.json", folder);
    json_t *object = path ? json_read_object(path, error) : NULL;
    bool ok = object && native_config_parse(object, config, error);
    if (object && !ok) error_prefix(error, "%s", path);
    json_decref(object);
    free(path);
    return ok;
}
