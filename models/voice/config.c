#include "models/voice/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

enum { FORMAT_VERSION = 1, MOST_TOKENS = 1000000 };

#define LARGEST_LOGARITHM 100
#define MOST_FRAMES_PER_TOKEN 200

static const char *const designs[] = {"parallel", "autoregressive"};

#define SIZE_ROW(name, least, most, help) {#name, offsetof(VoiceShape, name), least, most},
static const struct {
    const char *key;
    size_t offset;
    int least, most;
} sizes[] = {VOICE_SIZES(SIZE_ROW)};

bool voice_shape_check(const VoiceShape *shape, Error *error)
{
    if (shape->width % (2 * VOICE_HEADS))
        return FAIL(error, ASR_ERROR_USAGE, "width must be a multiple of %d", 2 * VOICE_HEADS);
    return shape->taps % 2 || FAIL(error, ASR_ERROR_USAGE, "taps must be odd");
}

static bool read_shape(VoiceShape *shape, const json_t *root, Error *error)
{
    const char *design = json_string_value(json_object_get(root, "design"));
    shape->design = design && strcmp(design, designs[DESIGN_AUTOREGRESSIVE]) == 0;
    if (!design || strcmp(design, designs[shape->design]) != 0)
        return FAIL(error, ASR_ERROR_FORMAT, "design is not one of " VOICE_DESIGNS);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const json_t *value = json_object_get(root, sizes[i].key);
        if (!json_in_range(value, sizes[i].least, sizes[i].most)) {
            return FAIL(error, ASR_ERROR_FORMAT, "%s is not a whole number from %d to %d",
                        sizes[i].key, sizes[i].least, sizes[i].most);
        }
        *(int *)((char *)shape + sizes[i].offset) = (int)json_integer_value(value);
    }
    return voice_shape_check(shape, error);
}

static bool read_symbols(Interner *symbols, const json_t *root, const char *key, Error *error)
{
    const json_t *list = json_object_get(root, key);
    if (!json_array_size(list) || json_array_size(list) > VOICE_MAX_SYMBOLS)
        return FAIL(error, ASR_ERROR_FORMAT, "%s is not a list of 1 to %d", key, VOICE_MAX_SYMBOLS);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *symbol = json_string_value(json_array_get(list, i));
        if (!symbol || !*symbol || interner_find(symbols, symbol, strlen(symbol)) >= 0)
            return FAIL(error, ASR_ERROR_FORMAT, "item %zu of %s is not a new symbol", i + 1, key);
        if (interner_add(symbols, symbol, strlen(symbol), error) < 0) return false;
    }
    return true;
}

static bool read_tokens(VoiceConfig *config, const json_t *root, Error *error)
{
    Interner *symbols = &config->symbols;
    if (!read_symbols(symbols, root, "pauses", error)) return false;
    config->pauses = symbols->count;
    if (interner_find(symbols, SYMBOL_SILENCE, strlen(SYMBOL_SILENCE)) != TOKEN_SILENCE ||
        interner_find(symbols, " ", 1) != TOKEN_SPACE)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "pauses must begin with " SYMBOL_SILENCE " and a space");
    const char *language = json_string_value(json_object_get(root, "language"));
    if (language && strlen(language) >= sizeof config->language)
        return FAIL(error, ASR_ERROR_FORMAT, "language is not a code such as en");
    snprintf(config->language, sizeof config->language, "%s", language ? language : "");
    config->has_lexicon = json_is_true(json_object_get(root, "has_lexicon"));
    config->tracks_place = json_is_true(json_object_get(root, "tracks_place"));
    return read_symbols(symbols, root, "sounds", error);
}

static bool read_logarithm(const json_t *value, float *out)
{
    bool ok = json_is_number(value) && fabs(json_number_value(value)) <= LARGEST_LOGARITHM;
    *out = ok ? (float)json_number_value(value) : 0;
    return ok;
}

static bool read_statistics(VoiceConfig *config, const json_t *root, Error *error)
{
    const json_t *means = json_object_get(root, "band_means");
    bool ok = json_array_size(means) == SPECTRUM_BANDS;
    for (int band = 0; ok && band < SPECTRUM_BANDS; band++)
        ok = read_logarithm(json_array_get(means, band), &config->band_means[band]);
    if (!ok)
        return FAIL(error, ASR_ERROR_FORMAT, "band_means is not %d logarithms", SPECTRUM_BANDS);
    if (!read_logarithm(json_object_get(root, "pitch_mean"), &config->pitch_mean))
        return FAIL(error, ASR_ERROR_FORMAT, "pitch_mean is not a logarithm");
    config->frames_per_token = json_number_value(json_object_get(root, "frames_per_token"));
    if (!(config->frames_per_token >= 1 && config->frames_per_token <= MOST_FRAMES_PER_TOKEN)) {
        return FAIL(error, ASR_ERROR_FORMAT, "frames_per_token is not a number from 1 to %d",
                    MOST_FRAMES_PER_TOKEN);
    }
    const json_t *longest = json_object_get(root, "longest_tokens");
    config->longest_tokens = (int)json_integer_value(longest);
    return json_in_range(longest, 1, MOST_TOKENS) ||
           FAIL(error, ASR_ERROR_FORMAT, "longest_tokens is not a whole number from 1 to %d",
                MOST_TOKENS);
}

static bool check_type(const json_t *root, Error *error)
{
    const char *type = json_string_value(json_object_get(root, "model_type"));
    if (!type || strcmp(type, VOICE_MODEL_TYPE) != 0) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "model_type is %s, so this is no voice; 'asr train voice' makes one",
                    type ? type : "missing");
    }
    return json_in_range(json_object_get(root, "format_version"), FORMAT_VERSION, FORMAT_VERSION) ||
           FAIL(error, ASR_ERROR_FORMAT, "format_version is not %d; a newer asr may read it",
                FORMAT_VERSION);
}

bool voice_config_read(VoiceConfig *config, const char *folder, Error *error)
{
    *config = (VoiceConfig){0};
    char *path = text_format(error, "%s/config.json", folder);
    json_t *root = path ? json_read_object(path, error) : NULL;
    bool ok = root && check_type(root, error) && read_shape(&config->shape, root, error) &&
              read_tokens(config, root, error) && read_statistics(config, root, error);
    if (root && !ok) {
        if (error->status == ASR_ERROR_USAGE) error->status = ASR_ERROR_FORMAT;
        error_prefix(error, "%s", path);
    }
    json_decref(root);
    free(path);
    return ok;
}

/* Takes the item over. The list becomes NULL if memory runs out. */
static json_t *appended(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *symbol_list(const Interner *symbols, int first, int end)
{
    json_t *list = json_array();
    for (int i = first; i < end; i++) {
        size_t size = 0;
        const char *symbol = interner_get(symbols, i, &size);
        list = appended(list, json_stringn(symbol, size));
    }
    return list;
}

bool voice_config_write(const VoiceConfig *config, const char *folder, Error *error)
{
    json_t *root = json_pack("{ss si ss}", "model_type", VOICE_MODEL_TYPE, "format_version",
                             FORMAT_VERSION, "design", designs[config->shape.design]);
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int value = *(const int *)((const char *)&config->shape + sizes[i].offset);
        ok &= json_object_set_new(root, sizes[i].key, json_integer(value)) == 0;
    }
    json_t *means = json_array();
    for (int band = 0; band < SPECTRUM_BANDS; band++)
        means = appended(means, json_real(config->band_means[band]));
    json_t *rest = json_pack("{ss* sb sb so so si sf sf so}", "language",
                             *config->language ? config->language : NULL, "has_lexicon",
                             config->has_lexicon, "tracks_place", config->tracks_place, "pauses",
                             symbol_list(&config->symbols, 0, config->pauses), "sounds",
                             symbol_list(&config->symbols, config->pauses, config->symbols.count),
                             "longest_tokens", config->longest_tokens, "frames_per_token",
                             fmin(config->frames_per_token, MOST_FRAMES_PER_TOKEN), "pitch_mean",
                             (double)config->pitch_mean, "band_means", means);
    ok &= json_object_update_new(root, rest) == 0;
    char *path = text_format(error, "%s/config.json", folder);
    ok = path && json_write(path, ok ? root : NULL, error);
    free(path);
    json_decref(root);
    return ok;
}

void voice_config_free(VoiceConfig *config)
{
    interner_free(&config->symbols);
}

SpeechFrame voice_normalize(const VoiceConfig *config, const SpeechFrame *frame)
{
    SpeechFrame normal = {.pitch = (frame->pitch - config->pitch_mean) / PITCH_UNIT,
                          .voicing = frame->voicing};
    for (int band = 0; band < SPECTRUM_BANDS; band++)
        normal.bands[band] = (frame->bands[band] - config->band_means[band]) / BAND_UNIT;
    return normal;
}

/* Whatever the weights give, the result is finite. */
static float within(float value, float least, float most)
{
    return fminf(fmaxf(value, least), most);
}

SpeechFrame voice_restore(const VoiceConfig *config, const SpeechFrame *normal)
{
    SpeechFrame frame = {.pitch = config->pitch_mean + within(normal->pitch, -10, 10) * PITCH_UNIT,
                         .voicing = within(normal->voicing, 0, 1)};
    for (int band = 0; band < SPECTRUM_BANDS; band++)
        frame.bands[band] =
            config->band_means[band] + within(normal->bands[band], -10, 10) * BAND_UNIT;
    return frame;
}
