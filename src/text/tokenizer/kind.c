#include "text/tokenizer/kind.h"

#include <string.h>

#include "base/buffer.h"
#include "text/tokenizer/spaced_words.h"

static const char *type_of(const json_t *root, const char *part)
{
    const json_t *value = json_object_get(root, part);
    const char *type = json_string_value(json_object_get(value, "type"));
    return type ? type : json_is_object(value) ? "untyped" : "none";
}

static bool require_type(const json_t *root, const char *part, const char *wanted, Error *error)
{
    const char *type = type_of(root, part);
    return strcmp(type, wanted) == 0 ||
           FAIL(error, ASR_ERROR_FORMAT, "its %s is '%s', and only '%s' is supported", part, type,
                wanted);
}

static bool require_value(const json_t *root, const char *part, const char *text, Error *error)
{
    json_t *wanted = json_parse_object(text, strlen(text), part, error);
    bool ok = wanted && (json_equal(json_object_get(root, part), wanted) ||
                         FAIL(error, ASR_ERROR_FORMAT,
                              "with 'Metaspace', the only %s that is supported is %s", part, text));
    json_decref(wanted);
    return ok;
}

static bool refuse_setting(const json_t *model, const char *name, Error *error)
{
    const json_t *value = json_object_get(model, name);
    return !(json_is_true(value) || json_number_value(value) != 0 || json_string_length(value)) ||
           FAIL(error, ASR_ERROR_FORMAT, "BPE with '%s' is not supported", name);
}

static bool check_over_bytes(const json_t *root, Error *error)
{
    return require_type(root, "normalizer", "none", error) &&
           require_type(root, "pre_tokenizer", "ByteLevel", error) &&
           (!json_is_false(json_object_get(json_object_get(root, "pre_tokenizer"), "use_regex")) ||
            FAIL(error, ASR_ERROR_FORMAT, "ByteLevel without 'use_regex' is not supported"));
}

static bool check_over_characters(const json_t *root, const json_t *model, Error *error)
{
    return require_value(root, "pre_tokenizer", SPACED_WORDS_METASPACE, error) &&
           require_value(root, "normalizer", SPACED_WORDS_NORMALIZER, error) &&
           refuse_setting(model, "fuse_unk", error) &&
           refuse_setting(model, "byte_fallback", error);
}

bool tokenizer_kind_check(const json_t *root, TokenizerKind *kind, Error *error)
{
    static const char *const unsupported[] = {"dropout", "continuing_subword_prefix",
                                              "end_of_word_suffix", "ignore_merges"};
    const json_t *model = json_object_get(root, "model");
    /* Early files do not name the model's type. */
    bool untyped_bpe = !json_object_get(model, "type") && json_object_get(model, "merges");
    if (!untyped_bpe && !require_type(root, "model", "BPE", error)) return false;
    const char *mark =
        json_string_value(json_object_get(json_object_get(root, "pre_tokenizer"), "replacement"));
    *kind = strcmp(type_of(root, "pre_tokenizer"), "Metaspace") != 0 ? TOKENS_OF_BYTES
            : mark && strcmp(mark, SENTENCEPIECE_SPACE) == 0         ? TOKENS_OF_SENTENCEPIECE
                                                                     : TOKENS_OF_CHARACTERS;
    if ((*kind == TOKENS_OF_BYTES && !check_over_bytes(root, error)) ||
        (*kind == TOKENS_OF_CHARACTERS && !check_over_characters(root, model, error)))
        return false;
    if (!json_is_array(json_object_get(model, "merges")))
        return FAIL(error, ASR_ERROR_FORMAT, "it has no 'merges'");
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (!refuse_setting(model, unsupported[i], error)) return false;
    }
    return true;
}
