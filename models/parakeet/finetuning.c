#include "models/parakeet/finetuning.h"

#include <stdlib.h>
#include <string.h>

#include "models/parakeet/languages.h"

static const ParameterGroup parts[] = {
    {"none", ""},
    {"stem", "model.encoder.subsampling.*"},
    {"encoder", "model.encoder.*"},
    {"decoder", "decoder.*"},
    {"embeddings", "decoder.embedding.*"},
    {"joint", "encoder_projector.*"},
    {"joint", "joint.*"},
    {"joint", "ctc_head.*"},
    {NULL, NULL},
};

static const ParameterGroup modules[] = {
    {"q_proj", "*.q_proj.weight"},
    {"k_proj", "*.k_proj.weight"},
    {"v_proj", "*.v_proj.weight"},
    {"o_proj", "*.o_proj.weight"},
    {"linear1", "*.linear1.weight"},
    {"linear2", "*.linear2.weight"},
    {"encoder_projector", "encoder_projector.weight"},
    {"decoder_projector", "decoder.decoder_projector.weight"},
    {"head", "joint.head.weight"},
    {NULL, NULL},
};

static bool admit(const Model *model, bool translate, Error *error)
{
    (void)model;
    return !translate ||
           FAIL(error, ASR_ERROR_USAGE, "Parakeet cannot learn to translate; use -m small");
}

/* Takes over `content`. */
static bool write_json(const char *folder, const char *name, json_t *content, Error *error)
{
    char *path = text_format(error, "%s/%s", folder, name);
    bool ok = path && json_write(path, content, error);
    free(path);
    json_decref(content);
    return ok;
}

/* The original's file, with what it lacks of `usual` and then all of `own`, which are taken over.
 */
static bool write_amended(const TunedModel *tuned, const char *folder, const char *name,
                          json_t *usual, json_t *own, Error *error)
{
    json_t *content = NULL;
    bool ok = json_read_optional(tuned->files->folder, name, &content, error);
    if (ok && !content) content = json_object();
    ok = ok && ((json_object_update_missing(content, usual) == 0 &&
                 json_object_update_recursive(content, own) == 0) ||
                FAIL_MEMORY(error));
    json_object_del(content, "torch_dtype");
    json_object_del(content, "_name_or_path");
    ok = ok && write_json(folder, name, json_incref(content), error);
    json_decref(content);
    json_decref(usual);
    json_decref(own);
    return ok;
}

static bool copy_file(const char *from, const char *to, const char *name, Error *error)
{
    char *source = text_format(error, "%s/%s", from, name),
         *target = text_format(error, "%s/%s", to, name);
    Buffer content = {0};
    bool ok = source && target && file_read(source, JSON_MAX_BYTES, &content, error) &&
              file_write(target, content.data, content.size, error);
    buffer_free(&content);
    free(source);
    free(target);
    return ok;
}

/* transformers tells CTC's blank by its being the padding token. */
static json_t *describe_tokenizer(const Model *model)
{
    int32_t padding = model->network->config.ctc ? model->tokens.blank
                                                 : tokenizer_find_added(model->tokenizer, "<pad>");
    size_t size = 0, unknown_size = 0;
    const char *text = tokenizer_content(model->tokenizer, padding, &size);
    const char *unknown =
        tokenizer_content(model->tokenizer, tokenizer_unknown(model->tokenizer), &unknown_size);
    return json_pack("{ss ss so* ss% sb}", "tokenizer_class", "ParakeetTokenizer",
                     "processor_class", "ParakeetProcessor", "pad_token",
                     size ? json_stringn(text, size) : NULL, "unk_token", unknown, unknown_size,
                     "clean_up_tokenization_spaces", false);
}

/* Its settings are copied unread, since they can hold integers beyond 64 bits. */
static bool write_tokenizer(const TunedModel *tuned, const char *folder, Error *error)
{
    static const char settings[] = "tokenizer_config.json";
    const char *from = tuned->files->folder;
    return copy_file(from, folder, "tokenizer.json", error) &&
           (folder_holds(from, settings)
                ? copy_file(from, folder, settings, error)
                : write_json(folder, settings, describe_tokenizer(tuned->original), error));
}

static json_t *describe_processor(const Model *model)
{
    char share[32];
    snprintf(share, sizeof share, "%g", model->mel.preemphasis);
    return json_pack("{ss s{ss si si si sf}}", "processor_class", "ParakeetProcessor",
                     "feature_extractor", "feature_extractor_type", "ParakeetFeatureExtractor",
                     "feature_size", model->mel.bins, "sampling_rate", ASR_SAMPLE_RATE, "n_fft",
                     model->mel.fft_size, "preemphasis", strtod(share, NULL));
}

static json_t *describe_generation(const Model *model)
{
    const TransformerConfig *shape = &model->network->config;
    if (shape->ctc) return json_object();
    json_t *durations = json_array();
    for (int i = 0; i < shape->tdt.duration_count; i++)
        json_array_append_new(durations, json_integer(shape->vocabulary + i));
    return json_pack("{si so}", "decoder_start_token_id", model->tokens.blank, "suppress_tokens",
                     durations);
}

/* An object with those that it wrote and those that it is taught, unless it takes any. */
static json_t *describe_languages(const TunedModel *tuned)
{
    const Model *model = tuned->original;
    if (model->language) return json_object();
    json_t *codes = json_array();
    for (int i = 0; i < model->language_count; i++) {
        if (model->languages[i].written || tuned->language.taught[i])
            json_array_append_new(codes, json_string(model->languages[i].code));
    }
    return json_pack("{so}", PARAKEET_LANGUAGES_KEY, codes);
}

static bool write_folder(const TunedModel *tuned, const char *folder, const char *adapter_folder,
                         Error *error)
{
    const Model *model = tuned->original;
    const ConformerConfig *conformer = &model->network->config.conformer;
    json_t *config = json_pack("{ss s{sb sb}}", "dtype", "float32", "encoder_config",
                               "attention_bias", !conformer->unbiased_linears, "convolution_bias",
                               !conformer->unbiased_convolutions);
    json_object_update_new(config, describe_languages(tuned));
    return write_amended(tuned, folder, "config.json", json_object(), config, error) &&
           write_amended(tuned, folder, PARAKEET_GENERATION_CONFIG, describe_generation(model),
                         json_object(), error) &&
           write_amended(tuned, folder, "processor_config.json", json_object(),
                         describe_processor(model), error) &&
           write_tokenizer(tuned, folder, error) &&
           (!adapter_folder ||
            write_amended(tuned, adapter_folder, PARAKEET_GENERATION_CONFIG,
                          describe_generation(model), describe_languages(tuned), error));
}

const Finetuning parakeet_finetuning = {
    .name = "Parakeet",
    .parts = parts,
    .usually_frozen = "decoder,joint",
    .modules = modules,
    .bare_names = true,
    .admit = admit,
    .write_folder = write_folder,
};
