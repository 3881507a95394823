#include "text/tokenizer.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/utf8.h"
#include "text/bpe_merges.h"
#include "text/bpe_words.h"

typedef struct {
    uint32_t start, size; /* in Tokenizer.bytes */
    bool defined, special;
} Token;

struct Tokenizer {
    Token *tokens; /* by id */
    size_t size, capacity;
    Buffer bytes;
    Buffer added;          /* of int32_t ids */
    int32_t byte_ids[256]; /* -1 where the vocabulary lacks the byte */
    BpeMerges merges;
    BpeSplitter *splitter;
    bool add_prefix_space;
};

/* ---- Supported kinds ---- */

static bool require_type(const json_t *root, const char *part, const char *wanted, Error *error)
{
    const json_t *value = json_object_get(root, part);
    const char *type = json_string_value(json_object_get(value, "type"));
    if (!type) type = json_is_object(value) ? "untyped" : "none";
    return strcmp(type, wanted) == 0 ||
           FAIL(error, ASR_ERROR_FORMAT, "its %s is '%s', and only '%s' is supported", part, type,
                wanted);
}

static bool check_kind(const json_t *root, Error *error)
{
    static const char *const unsupported[] = {"dropout", "continuing_subword_prefix",
                                              "end_of_word_suffix", "ignore_merges"};
    const json_t *model = json_object_get(root, "model");
    /* Early files do not name the model's type. */
    bool untyped_bpe = !json_object_get(model, "type") && json_object_get(model, "merges");
    if (!(untyped_bpe || require_type(root, "model", "BPE", error)) ||
        !require_type(root, "normalizer", "none", error) ||
        !require_type(root, "pre_tokenizer", "ByteLevel", error)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        const json_t *value = json_object_get(model, unsupported[i]);
        if (json_is_true(value) || json_number_value(value) != 0 || json_string_length(value)) {
            return FAIL(error, ASR_ERROR_FORMAT, "BPE with '%s' is not supported", unsupported[i]);
        }
    }
    return !json_is_false(json_object_get(json_object_get(root, "pre_tokenizer"), "use_regex")) ||
           FAIL(error, ASR_ERROR_FORMAT, "ByteLevel without 'use_regex' is not supported");
}

/* ---- Loading ---- */

/* The vocabulary writes each byte as a visible character. Visible Latin-1 stands for itself, and
 * the other 68 bytes take U+0100 onwards, in order. Returns -1 for any other character. */
static int byte_of_character(int32_t code)
{
    if ((code > ' ' && code < 0x7f) || (code > 0xa0 && code <= 0xff && code != 0xad)) return code;
    if (code >= 0x100 && code <= 0x120) return code - 0x100;
    if (code >= 0x121 && code <= 0x142) return code - 0x121 + 0x7f;
    return code == 0x143 ? 0xad : -1;
}

/* Appends the bytes that the characters stand for, or nothing if one stands for none. */
static bool append_unspelled(Buffer *out, const char *spelling)
{
    size_t start = out->size, size = strlen(spelling), count = 0;
    char *bytes = buffer_extend(out, size);
    for (size_t at = 0; bytes && at < size;) {
        int32_t code = 0;
        at += utf8_next(spelling + at, size - at, &code);
        int byte = byte_of_character(code);
        if (byte < 0) {
            buffer_truncate(out, start);
            return false;
        }
        bytes[count++] = (char)byte;
    }
    buffer_truncate(out, start + count);
    return bytes != NULL;
}

/* The table's entry for the id that the file gives to `name`. */
static Token *token_entry(Tokenizer *tokenizer, const json_t *id, const char *name, Error *error)
{
    json_int_t value = json_is_integer(id) ? json_integer_value(id) : -1;
    if (value < 0 || value >= TOKENIZER_MAX_SIZE) {
        error_set(error, ASR_ERROR_FORMAT, "the id of '%.80s' is not a whole number from 0 to %d",
                  name, TOKENIZER_MAX_SIZE - 1);
        return NULL;
    }
    if (!array_reserve(&tokenizer->tokens, &tokenizer->capacity, (size_t)value + 1, sizeof(Token),
                       error)) {
        return NULL;
    }
    while (tokenizer->size <= (size_t)value) tokenizer->tokens[tokenizer->size++] = (Token){0};
    return &tokenizer->tokens[value];
}

static bool load_vocabulary(Tokenizer *tokenizer, json_t *vocabulary, Error *error)
{
    if (!json_object_size(vocabulary)) return FAIL(error, ASR_ERROR_FORMAT, "it has no 'vocab'");
    memset(tokenizer->byte_ids, -1, sizeof tokenizer->byte_ids);
    Buffer *bytes = &tokenizer->bytes;
    const char *spelling = NULL;
    json_t *id = NULL;
    json_object_foreach(vocabulary, spelling, id)
    {
        Token *token = token_entry(tokenizer, id, spelling, error);
        if (!token) return false;
        if (token->defined) {
            return FAIL(error, ASR_ERROR_FORMAT, "'%.80s' has the id of another token", spelling);
        }
        size_t start = bytes->size;
        if (!append_unspelled(bytes, spelling)) {
            buffer_append_text(bytes, spelling);
        } else if (bytes->size == start + 1) {
            tokenizer->byte_ids[(uint8_t)bytes->data[start]] = (int32_t)json_integer_value(id);
        }
        *token = (Token){(uint32_t)start, (uint32_t)(bytes->size - start), .defined = true};
    }
    return buffer_check(bytes, error);
}

static bool load_added_tokens(Tokenizer *tokenizer, const json_t *list, Error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *content = json_string_value(json_object_get(entry, "content"));
        if (!content) return FAIL(error, ASR_ERROR_FORMAT, "added token %zu has no content", i + 1);
        Token *token = token_entry(tokenizer, json_object_get(entry, "id"), content, error);
        if (!token) return false;
        int32_t id = (int32_t)(token - tokenizer->tokens);
        buffer_append(&tokenizer->added, &id, sizeof id);
        token->special = json_is_true(json_object_get(entry, "special"));
        /* An ordinary token that is also listed here is still made by merges, from its bytes. */
        if (token->defined && !token->special) continue;
        token->start = (uint32_t)tokenizer->bytes.size;
        token->size = (uint32_t)strlen(content);
        buffer_append_text(&tokenizer->bytes, content);
    }
    return buffer_check(&tokenizer->bytes, error) && buffer_check(&tokenizer->added, error);
}

/* Joins the halves of a rule, written "a b" or ["a", "b"], and finds where the second begins. */
static bool join_merge(const json_t *rule, Buffer *joined, size_t *split)
{
    const char *left = json_string_value(rule), *right = left ? strchr(left, ' ') : NULL;
    if (right) {
        *split = (size_t)(right++ - left);
    } else if (json_array_size(rule) == 2) {
        left = json_string_value(json_array_get(rule, 0));
        right = json_string_value(json_array_get(rule, 1));
        *split = left ? strlen(left) : 0;
    }
    if (!left || !right) return false;
    buffer_truncate(joined, 0);
    buffer_append(joined, left, *split);
    buffer_append_text(joined, right);
    return true;
}

static bool load_merge(Tokenizer *tokenizer, const json_t *vocabulary, const json_t *rule,
                       Buffer *joined, Error *error)
{
    size_t split = 0, number = (size_t)tokenizer->merges.count + 1;
    if (!join_merge(rule, joined, &split)) {
        return FAIL(error, ASR_ERROR_FORMAT, "merge %zu is not a pair of tokens", number);
    }
    if (!buffer_check(joined, error)) return false;
    const json_t *left = json_object_getn(vocabulary, joined->data, split);
    const json_t *right = json_object_get(vocabulary, joined->data + split);
    const json_t *merged = json_object_get(vocabulary, joined->data);
    if (!left || !right || !merged) {
        return FAIL(error, ASR_ERROR_FORMAT, "merge %zu ('%.80s') needs a token that 'vocab' lacks",
                    number, joined->data);
    }
    bpe_merges_add(&tokenizer->merges, (int32_t)json_integer_value(left),
                   (int32_t)json_integer_value(right), (int32_t)json_integer_value(merged));
    return true;
}

static bool load_merges(Tokenizer *tokenizer, const json_t *vocabulary, const json_t *rules,
                        Error *error)
{
    if (!json_is_array(rules)) return FAIL(error, ASR_ERROR_FORMAT, "it has no 'merges'");
    Buffer joined = {0};
    bool ok = bpe_merges_init(&tokenizer->merges, json_array_size(rules), error);
    for (size_t i = 0; ok && i < json_array_size(rules); i++) {
        ok = load_merge(tokenizer, vocabulary, json_array_get(rules, i), &joined, error);
    }
    buffer_free(&joined);
    return ok;
}

static bool load_parts(Tokenizer *tokenizer, const json_t *root, Error *error)
{
    const json_t *model = json_object_get(root, "model");
    json_t *vocabulary = json_object_get(model, "vocab");
    tokenizer->add_prefix_space =
        json_is_true(json_object_get(json_object_get(root, "pre_tokenizer"), "add_prefix_space"));
    tokenizer->splitter = bpe_splitter_create(error);
    return tokenizer->splitter && check_kind(root, error) &&
           load_vocabulary(tokenizer, vocabulary, error) &&
           load_added_tokens(tokenizer, json_object_get(root, "added_tokens"), error) &&
           load_merges(tokenizer, vocabulary, json_object_get(model, "merges"), error);
}

Tokenizer *tokenizer_load(const char *path, Error *error)
{
    json_t *root = json_read_object(path, error);
    if (!root) return NULL;
    Tokenizer *tokenizer = allocate(1, sizeof *tokenizer, error);
    if (tokenizer && !load_parts(tokenizer, root, error)) {
        error_prefix(error, "%s", path);
        tokenizer_free(tokenizer);
        tokenizer = NULL;
    }
    json_decref(root);
    return tokenizer;
}

void tokenizer_free(Tokenizer *tokenizer)
{
    if (!tokenizer) return;
    free(tokenizer->tokens);
    buffer_free(&tokenizer->bytes);
    buffer_free(&tokenizer->added);
    bpe_merges_free(&tokenizer->merges);
    bpe_splitter_free(tokenizer->splitter);
    free(tokenizer);
}

/* ---- Use ---- */

int tokenizer_size(const Tokenizer *tokenizer)
{
    return (int)tokenizer->size;
}

int tokenizer_find_added(const Tokenizer *tokenizer, const char *content)
{
    const int32_t *ids = (const int32_t *)tokenizer->added.data;
    size_t size = strlen(content);
    for (size_t i = 0; i < tokenizer->added.size / sizeof *ids; i++) {
        const Token *token = &tokenizer->tokens[ids[i]];
        if (token->size == size && memcmp(tokenizer->bytes.data + token->start, content, size) == 0)
            return ids[i];
    }
    return -1;
}

const char *tokenizer_bytes(const Tokenizer *tokenizer, int32_t id, size_t *size)
{
    *size = 0;
    if (id < 0 || (size_t)id >= tokenizer->size || tokenizer->tokens[id].special) return "";
    *size = tokenizer->tokens[id].size;
    return tokenizer->bytes.data + tokenizer->tokens[id].start;
}

typedef struct {
    const Tokenizer *tokenizer;
    Buffer *ids;
} Encoding;

static bool encode_word(void *user, const char *word, size_t size, Error *error)
{
    const Encoding *encoding = user;
    size_t start = encoding->ids->size;
    int32_t *ids = buffer_extend(encoding->ids, size * sizeof *ids);
    if (!ids) return FAIL_MEMORY(error);
    for (size_t i = 0; i < size; i++) {
        ids[i] = encoding->tokenizer->byte_ids[(uint8_t)word[i]];
        if (ids[i] < 0) {
            return FAIL(error, ASR_ERROR_USAGE, "the model's vocabulary cannot spell '%.*s'",
                        size < 80 ? (int)size : 80, word);
        }
    }
    if (!bpe_merges_apply(&encoding->tokenizer->merges, ids, &size, error)) return false;
    buffer_truncate(encoding->ids, start + size * sizeof *ids);
    return true;
}

bool tokenizer_encode(const Tokenizer *tokenizer, const char *text, Buffer *ids, Error *error)
{
    bool add_space = tokenizer->add_prefix_space && *text && *text != ' ';
    char *spaced = text_format(error, "%s%s", add_space ? " " : "", text);
    size_t start = ids->size;
    bool ok = spaced && bpe_splitter_run(tokenizer->splitter, spaced, encode_word,
                                         &(Encoding){tokenizer, ids}, error);
    if (!ok) buffer_truncate(ids, start);
    free(spaced);
    return ok;
}
