#include "models/native/native.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "decode/decoder.h"
#include "frontend/features/log_mel.h"
#include "text/tokenizer/vocabulary.h"

/* Fast speech has about 20 characters a second. */
enum { MOST_TOKENS_A_SECOND = 30, SPARE_TOKENS = 10 };

/* So that a hypothesis has room for the characters of any window. */
enum { LONGEST_WINDOW = 40 * MEL_FRAMES_PER_SECOND };

/* In nats. Chosen from 0.3, 0.6 and 1.5 on AN4's held-out speakers, with characters as tokens. */
#define PHRASE_BONUS_A_CHARACTER 0.6

/* Any text will do, so the last in the list stands for one that names no language. */
static const ModelLanguage *find_label(const Model *model, const char *text)
{
    const Language *named = text ? language_find(text, &(Error){0}) : NULL;
    return named ? model_find_language(model, named->code, &(Error){0})
                 : model_unnamed_language(model);
}

static bool read_language(Model *model, const char *text, Error *error)
{
    if (!model_list_languages(model, 1, error)) return false;
    model->languages[model->language_count++].token = NO_TOKEN;
    model->language = find_label(model, text);
    return !text || *model->language->code ||
           (model->unlisted_language = text_format(error, "%s", text));
}

static void list_decoders(Model *model)
{
    static const Decoder *const of_head[] = {
        [HEAD_ATTENTION] = &attention_decoder, [HEAD_TRANSDUCER] = &transducer_decoder,
        [HEAD_CMLM] = &cmlm_decoder,           [HEAD_ONE_PASS] = &one_pass_decoder,
        [HEAD_MASK_CTC] = &mask_ctc_decoder,
    };
    _Static_assert(COUNT_OF(of_head) == TRAINED_HEAD_COUNT, "each head needs its decoder");
    const TransformerConfig *shape = &model->network->config;
    model->default_decoder = model->decoders[0] = of_head[shape->head];
    if (shape->ctc) model->decoders[1] = &ctc_decoder;
    if (shape->ctc && shape->head == HEAD_ATTENTION)
        model->default_decoder = model->decoders[2] = &joint_decoder;
}

/* The shorter its tokens, the more often a phrase earns the bonus. */
static double suit_phrase_bonus(const Tokenizer *tokenizer)
{
    int tokens = 0, characters = 0;
    for (int32_t id = FIRST_TEXT_TOKEN; id < tokenizer_size(tokenizer); id++) {
        size_t size = 0;
        const char *bytes = tokenizer_bytes(tokenizer, id, &size);
        for (size_t i = 0; i < size; i++) characters += (bytes[i] & 0xC0) != 0x80;
        tokens += size > 0;
    }
    return fmin(PHRASE_BONUS_A_CHARACTER * characters / MAX(tokens, 1), USUAL_PHRASE_BONUS);
}

static bool describe(Model *model, const NativeConfig *config, Error *error)
{
    static const int32_t suppressed[] = {TOKEN_PAD, TOKEN_UNK, TOKEN_BOS};
    const TransformerConfig *shape = &model->network->config;
    model->tokens = (SpecialTokens){.end = TOKEN_EOS,
                                    .start = TOKEN_BOS,
                                    .translate = NO_TOKEN,
                                    .transcribe = NO_TOKEN,
                                    .previous = NO_TOKEN,
                                    .no_speech = NO_TOKEN,
                                    .no_timestamps = NO_TOKEN,
                                    .first_time = NO_TOKEN,
                                    .first_added = NO_TOKEN,
                                    .text_end = shape->vocabulary,
                                    .blank = TOKEN_PAD};
    int longest = (int)MIN(lround(config->longest_seconds * MEL_FRAMES_PER_SECOND), LONGEST_WINDOW);
    model->window_frames = MIN(longest, shape->encoder.positions * transformer_stride(shape));
    if (shape->source == SOURCE_TEXT) model->window_frames = shape->encoder.positions;
    model->length_scale = config->length_scale > 0 ? config->length_scale : 1;
    model->phrase_bonus = suit_phrase_bonus(model->tokenizer);
    model->ctc_weight = shape->ctc ? config->ctc_weight : 0;
    model->mel = mel_config_usual(shape->mel_bins);
    list_decoders(model);
    model->translates = config->translates;
    model->suppressed = allocate(1, sizeof suppressed, error);
    if (!model->suppressed || !read_language(model, config->language, error)) return false;
    memcpy(model->suppressed, suppressed, sizeof suppressed);
    model->suppressed_count = COUNT_OF(suppressed);
    return model_guess_alignment_heads(model, error);
}

static bool check_tokenizer(const Model *model, Error *error)
{
    int size = tokenizer_size(model->tokenizer), wanted = model->network->config.vocabulary;
    return size == wanted ||
           FAIL(error, ASR_ERROR_FORMAT,
                "it has %d tokens and the model has %d; use the tokenizer that it was trained with",
                size, wanted);
}

static bool read_folder(Model *model, const ModelSource *source, json_t *object, Error *error)
{
    const char *folder = source->folder;
    NativeConfig config;
    bool ok =
        in_model_file(folder, "config.json", native_config_parse(object, &config, error), error) &&
        model_create_parts(model, folder, &config.network, error) &&
        in_model_file(folder, "tokenizer.json", check_tokenizer(model, error), error) &&
        describe(model, &config, error);
    free(config.language);
    return ok;
}

bool native_borrow(Model *model, const NativeConfig *config, const Transformer *network,
                   const Tokenizer *tokenizer, Error *error)
{
    *model = (Model){.family = &native_family, .network = network, .tokenizer = tokenizer};
    return describe(model, config, error);
}

/* The language only labels the transcript. */
static bool admit(const Model *model, const JobRequest *request, const ModelLanguage **language,
                  Error *error)
{
    if (request->translate && !model->translates) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "task: this model only writes what it was trained to write; leave task out, "
                    "or use a Whisper model");
    }
    if (request->prompt) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "prompt: this model was not trained to follow one; leave it out");
    }
    if (request->reference) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "reference: OpenAI's algorithm needs Whisper's timestamps; leave it out");
    }
    *language = request->language ? find_label(model, request->language) : model->language;
    return true;
}

static int make_features(const Model *model, RawFrames raw, float *out)
{
    int bins = model->network->config.mel_bins;
    memcpy(out, raw.values, sizeof *out * raw.count * bins);
    (model->network->config.chunk ? log_mel_centre_causally : log_mel_centre)(out, raw.count, bins);
    return raw.count;
}

static void make_prompt(const Model *model, const int32_t *earlier, size_t earlier_count,
                        const ModelLanguage *language, bool translate, Prompt *prompt)
{
    (void)earlier, (void)earlier_count, (void)language, (void)translate;
    prompt->tokens[0] = model->tokens.start;
    prompt->length = 1;
    prompt->start_at = 0;
}

static int token_limit(const Model *model, int frames)
{
    int spoken = SPARE_TOKENS + frames * MOST_TOKENS_A_SECOND / MEL_FRAMES_PER_SECOND;
    if (model->network->config.source == SOURCE_TEXT) spoken = INT32_MAX;
    return MIN(spoken, MIN(model->network->config.decoder.positions - 1, MAX_HYPOTHESIS_LENGTH));
}

static void ban_specials(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    (void)tokens, (void)length;
    const Model *model = rules;
    bans->tokens = model->suppressed;
    bans->token_count = model->suppressed_count;
}

/* These models pad nothing, have heard their own kind of pauses, and may not be for speech at all.
 */
const Family native_family = {
    .model_type = NATIVE_MODEL_TYPE,
    .read = read_folder,
    .admit = admit,
    .features = make_features,
    .prompt = make_prompt,
    .token_limit = token_limit,
    .filter = ban_specials,
    .searches_to_proof = true,
};
