#include "models/parakeet/parakeet.h"

#include <math.h>
#include <stdlib.h>

#include "decode/decoder.h"
#include "models/parakeet/config.h"
#include "models/parakeet/finetuning.h"
#include "models/parakeet/languages.h"

enum { WINDOW_FRAMES = 30 * MEL_FRAMES_PER_SECOND };

#define FINAL_SIGMA "\xcf\x82"

/* v3's vocabulary lacks it, so the model learnt to write the unknown token in its place. */
static bool add_final_sigma(Model *model, Error *error)
{
    Buffer ids = {0};
    bool ok = tokenizer_encode(model->tokenizer, FINAL_SIGMA, &ids, error);
    bool lacks = ok && ((const int32_t *)ids.data)[ids.size / sizeof(int32_t) - 1] ==
                           tokenizer_unknown(model->tokenizer);
    buffer_free(&ids);
    if (lacks) model->tokens.final_sigma = tokenizer_add(model->own_tokenizer, FINAL_SIGMA, error);
    return ok && model->tokens.final_sigma >= 0;
}

/* A tokenizer may leave the blank out. */
static bool check_tokenizer(Model *model, Error *error)
{
    int size = tokenizer_size(model->tokenizer), wanted = model->network->config.vocabulary;
    if (tokenizer_unknown(model->tokenizer) < 0)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "it is not SentencePiece's; use the tokenizer that the model was trained with");
    if (size == model->tokens.blank && size + 1 == wanted)
        return tokenizer_add(model->own_tokenizer, "", error) >= 0;
    return size == wanted ||
           FAIL(error, ASR_ERROR_FORMAT,
                "it has %d tokens and the model has %d; use the tokenizer that it was trained with",
                size, wanted);
}

static bool describe(Model *model, const ParakeetConfig *config, Error *error)
{
    model->tokens = (SpecialTokens){NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    NO_TOKEN,
                                    .blank = config->blank};
    model->most_in_a_frame = config->most_in_a_frame;
    model->window_frames = WINDOW_FRAMES;
    model->default_decoder = model->decoders[0] = config->network.ctc ? &ctc_decoder : &tdt_decoder;
    model->suppressed = allocate(1, sizeof *model->suppressed, error);
    if (model->suppressed && tokenizer_unknown(model->tokenizer) >= 0)
        model->suppressed[model->suppressed_count++] = tokenizer_unknown(model->tokenizer);
    return model->suppressed;
}

/* An adapter that teaches a language lists it in a file of its own. */
static bool read_languages(Model *model, const ModelSource *source, const json_t *config,
                           Error *error)
{
    json_t *own = NULL;
    if (source->adapter_folder &&
        !json_read_optional(source->adapter_folder, PARAKEET_GENERATION_CONFIG, &own, error))
        return false;
    bool ok = json_object_get(own, PARAKEET_LANGUAGES_KEY)
                  ? in_model_file(source->adapter_folder, PARAKEET_GENERATION_CONFIG,
                                  parakeet_read_languages(model, own, error), error)
                  : in_model_file(source->folder, "config.json",
                                  parakeet_read_languages(model, config, error), error);
    json_decref(own);
    return ok;
}

static bool read_folder(Model *model, const ModelSource *source, json_t *json, Error *error)
{
    const char *folder = source->folder;
    ParakeetConfig config;
    if (!in_model_file(folder, "config.json",
                       parakeet_read_config(json, source->files, &config, error), error))
        return false;
    config.network.encoder.positions = WINDOW_FRAMES / transformer_stride(&config.network);
    return parakeet_read_frontend(folder, config.network.mel_bins, &model->mel, error) &&
           model_create_parts(model, folder, &config.network, error) &&
           describe(model, &config, error) &&
           in_model_file(folder, "tokenizer.json", check_tokenizer(model, error), error) &&
           add_final_sigma(model, error) && read_languages(model, source, json, error);
}

static bool admit(const Model *model, const JobRequest *request, const ModelLanguage **language,
                  Error *error)
{
    const char *option = request->translate   ? "task: translate"
                         : request->prompt    ? "prompt"
                         : request->reference ? "reference"
                                              : NULL;
    if (option)
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s is for Whisper, and not for Parakeet; leave it out, or use -m auto",
                    option);
    return parakeet_find_language(model, request->language, language, error);
}

/* The natural logarithm of the power plus 2^-24, standardised in each bin over the window. */
static int make_features(const Model *model, RawFrames raw, float *out)
{
    size_t bins = model->mel.bins, count = raw.count * bins;
    double sums[MEL_MAX_BINS] = {0}, squares[MEL_MAX_BINS] = {0};
    for (size_t i = 0; i < count; i++)
        out[i] = logf(expf(raw.values[i] * (float)M_LN10) + 0x1p-24f);
    for (const float *frame = out; frame < out + count; frame += bins) {
        for (size_t bin = 0; bin < bins; bin++) {
            sums[bin] += frame[bin];
            squares[bin] += (double)frame[bin] * frame[bin];
        }
    }
    float means[MEL_MAX_BINS], scales[MEL_MAX_BINS];
    for (size_t bin = 0; bin < bins; bin++) {
        double variance =
            (squares[bin] - sums[bin] * sums[bin] / raw.count) / MAX(raw.count - 1, 1);
        means[bin] = (float)(sums[bin] / raw.count);
        scales[bin] = (float)(1 / (sqrt(fmax(variance, 0)) + 1e-5));
    }
    for (float *frame = out; frame < out + count; frame += bins) {
        for (size_t bin = 0; bin < bins; bin++)
            frame[bin] = (frame[bin] - means[bin]) * scales[bin];
    }
    return raw.count;
}

static int token_limit(const Model *model, int frames)
{
    (void)model, (void)frames;
    return MAX_HYPOTHESIS_LENGTH;
}

#define PARAKEET_FAMILY(type, makers)                                                              \
    {                                                                                              \
        .model_type = (type), .read = read_folder, .admit = admit, .features = make_features,      \
        .token_limit = token_limit, .finetuning = &parakeet_finetuning,                            \
        .credit = "Parakeet is by " makers                                                         \
                  ", under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/); a derived "   \
                  "model may have terms of its own",                                               \
        .vad_by_default = true, .skips_quiet_speech = true, .places_tokens = true,                 \
        .attends_in_int8 = true                                                                    \
    }

const Family parakeet_tdt_family = PARAKEET_FAMILY("parakeet_tdt", "NVIDIA");
const Family parakeet_rnnt_family = PARAKEET_FAMILY("parakeet_rnnt", "NVIDIA and Suno.ai");
const Family parakeet_ctc_family = PARAKEET_FAMILY("parakeet_ctc", "NVIDIA and Suno.ai");
