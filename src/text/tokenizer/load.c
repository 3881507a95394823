#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text/text_file.h"
#include "base/text/utf8.h"
#include "text/tokenizer/file.h"
#include "text/tokenizer/kind.h"
#include "text/tokenizer/tables.h"

/* The arguments for "%.*s". */
#define QUOTED(spelling) (spelling).size < 80 ? (int)(spelling).size : 80, (spelling).text

/* ---- Tokens ---- */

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
static bool append_unspelled(Buffer *out, TokenSpelling spelling)
{
    size_t start = out->size, count = 0;
    char *bytes = buffer_extend(out, spelling.size);
    for (size_t at = 0; bytes && at < spelling.size;) {
        int32_t code = 0;
        at += utf8_next(spelling.text + at, spelling.size - at, &code);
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

static TokenEntry *token_entry(Tokenizer *tokenizer, int64_t id, TokenSpelling name, Error *error)
{
    if (id < 0 || id >= TOKENIZER_MAX_SIZE) {
        error_set(error, ASR_ERROR_FORMAT, "the id of '%.*s' is not a whole number from 0 to %d",
                  QUOTED(name), TOKENIZER_MAX_SIZE - 1);
        return NULL;
    }
    if (!array_reserve(&tokenizer->tokens, &tokenizer->capacity, (size_t)id + 1, sizeof(TokenEntry),
                       error)) {
        return NULL;
    }
    while (tokenizer->size <= (size_t)id) tokenizer->tokens[tokenizer->size++] = (TokenEntry){0};
    return &tokenizer->tokens[id];
}

static void append_spaced(Buffer *out, TokenSpelling spelling)
{
    size_t mark = strlen(SENTENCEPIECE_SPACE);
    for (size_t at = 0; at < spelling.size;) {
        bool is_space = spelling.size - at >= mark &&
                        memcmp(spelling.text + at, SENTENCEPIECE_SPACE, mark) == 0;
        buffer_append(out, is_space ? " " : spelling.text + at, 1);
        at += is_space ? mark : 1;
    }
}

/* SentencePiece's control tokens, such as <|nospeech|>, are often not flagged as special. */
static bool is_control(const Tokenizer *tokenizer, TokenSpelling spelling)
{
    return tokenizer->kind == TOKENS_OF_SENTENCEPIECE && spelling.size > 2 &&
           spelling.text[0] == '<' && spelling.text[spelling.size - 1] == '>';
}

static bool index_character(Tokenizer *tokenizer, int32_t id, Error *error)
{
    const TokenEntry *token = &tokenizer->tokens[id];
    TokenSpelling spelling = {buffer_text(&tokenizer->bytes) + token->start, token->size};
    int32_t code = 0;
    if (!spelling.size || utf8_next(spelling.text, spelling.size, &code) < spelling.size)
        return true;
    if (interner_find(&tokenizer->characters, spelling.text, spelling.size) >= 0) return true;
    buffer_append(&tokenizer->character_ids, &id, sizeof id);
    return buffer_check(&tokenizer->character_ids, error) &&
           interner_add(&tokenizer->characters, spelling.text, spelling.size, error) >= 0;
}

static bool load_token(Tokenizer *tokenizer, const VocabularyEntry *entry, Error *error)
{
    TokenSpelling spelling = entry->spelling;
    TokenEntry *token = token_entry(tokenizer, entry->id, spelling, error);
    if (!token) return false;
    if (token->in_vocabulary) {
        return FAIL(error, ASR_ERROR_FORMAT, "'%.*s' has the id of another token",
                    QUOTED(spelling));
    }
    Buffer *bytes = &tokenizer->bytes;
    size_t start = bytes->size;
    if (tokenizer->kind == TOKENS_OF_BYTES && append_unspelled(bytes, spelling)) {
        if (bytes->size == start + 1)
            tokenizer->byte_ids[(uint8_t)bytes->data[start]] = (int32_t)entry->id;
    } else if (!utf8_valid(spelling.text, spelling.size)) {
        return FAIL(error, ASR_ERROR_FORMAT, "token %d is not UTF-8", (int)entry->id);
    } else if (tokenizer->kind == TOKENS_OF_SENTENCEPIECE) {
        append_spaced(bytes, spelling);
    } else {
        buffer_append(bytes, spelling.text, spelling.size);
    }
    *token = (TokenEntry){(uint32_t)start, (uint32_t)(bytes->size - start), .in_vocabulary = true,
                          .special = is_control(tokenizer, spelling)};
    return buffer_check(bytes, error) && (tokenizer->kind == TOKENS_OF_BYTES ||
                                          index_character(tokenizer, (int32_t)entry->id, error));
}

static bool load_added_tokens(Tokenizer *tokenizer, const json_t *list, Error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *content = json_string_value(json_object_get(entry, "content"));
        if (!content) return FAIL(error, ASR_ERROR_FORMAT, "added token %zu has no content", i + 1);
        const json_t *number = json_object_get(entry, "id");
        TokenEntry *token =
            token_entry(tokenizer, json_is_integer(number) ? json_integer_value(number) : -1,
                        (TokenSpelling){content, strlen(content)}, error);
        if (!token) return false;
        int32_t id = (int32_t)(token - tokenizer->tokens);
        buffer_append(&tokenizer->added, &id, sizeof id);
        token->special = json_is_true(json_object_get(entry, "special")) ||
                         is_control(tokenizer, (TokenSpelling){content, strlen(content)});
        /* An ordinary token that is also listed here is still made by merges, from its bytes. */
        if (token->in_vocabulary && !token->special) continue;
        token->start = (uint32_t)tokenizer->bytes.size;
        token->size = (uint32_t)strlen(content);
        buffer_append_text(&tokenizer->bytes, content);
    }
    return buffer_check(&tokenizer->bytes, error) && buffer_check(&tokenizer->added, error);
}

/* ---- Merges ---- */

/* A hash table from spellings to the vocabulary's entries, needed only while loading. */
typedef struct {
    const VocabularyEntry **slots;
    size_t mask;
} SpellingIndex;

static uint64_t hash_spelling(uint64_t hash, TokenSpelling spelling)
{
    for (size_t i = 0; i < spelling.size; i++) hash = hash * 1000003 + (uint8_t)spelling.text[i];
    return hash;
}

/* The slot of the token spelt `head` then `tail`, or the free one where it would go. */
static const VocabularyEntry **find_slot(const SpellingIndex *index, TokenSpelling head,
                                         TokenSpelling tail)
{
    for (size_t at = random_mix(hash_spelling(hash_spelling(1, head), tail), 0);; at++) {
        const VocabularyEntry **slot = &index->slots[at & index->mask];
        if (!*slot) return slot;
        TokenSpelling held = (*slot)->spelling;
        if (held.size == head.size + tail.size && memcmp(held.text, head.text, head.size) == 0 &&
            memcmp(held.text + head.size, tail.text, tail.size) == 0) {
            return slot;
        }
    }
}

static const TokenSpelling nothing = {"", 0};

static bool load_vocabulary(Tokenizer *tokenizer, const Buffer *table, SpellingIndex *index,
                            Error *error)
{
    const VocabularyEntry *entries = (const VocabularyEntry *)table->data;
    size_t count = table->size / sizeof *entries, slots = 2;
    if (!count) return FAIL(error, ASR_ERROR_FORMAT, "it has no 'vocab'");
    while (slots < 2 * count) slots *= 2;
    *index = (SpellingIndex){allocate(slots, sizeof(void *), error), slots - 1};
    if (!index->slots) return false;
    memset(tokenizer->byte_ids, -1, sizeof tokenizer->byte_ids);
    for (size_t i = 0; i < count; i++) {
        const VocabularyEntry **slot = find_slot(index, entries[i].spelling, nothing);
        if (*slot) {
            return FAIL(error, ASR_ERROR_FORMAT, "'%.*s' is in 'vocab' twice",
                        QUOTED(entries[i].spelling));
        }
        *slot = &entries[i];
        if (!load_token(tokenizer, &entries[i], error)) return false;
    }
    return true;
}

static bool load_merges(Tokenizer *tokenizer, const Buffer *table, const SpellingIndex *index,
                        Error *error)
{
    const MergeEntry *rules = (const MergeEntry *)table->data;
    size_t count = table->size / sizeof *rules;
    if (!bpe_merges_init(&tokenizer->merges, count, error)) return false;
    for (size_t i = 0; i < count; i++) {
        const VocabularyEntry *left = *find_slot(index, rules[i].left, nothing);
        const VocabularyEntry *right = *find_slot(index, rules[i].right, nothing);
        const VocabularyEntry *merged = *find_slot(index, rules[i].left, rules[i].right);
        if (!left || !right || !merged) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "merge %zu ('%.*s %.*s') needs a token that 'vocab' lacks", i + 1,
                        QUOTED(rules[i].left), QUOTED(rules[i].right));
        }
        bpe_merges_add(&tokenizer->merges, (int32_t)left->id, (int32_t)right->id,
                       (int32_t)merged->id);
    }
    return true;
}

static bool find_unknown(Tokenizer *tokenizer, const json_t *root, const SpellingIndex *index,
                         Error *error)
{
    const json_t *name = json_object_get(json_object_get(root, "model"), "unk_token");
    TokenSpelling spelling = {json_string_value(name), json_string_length(name)};
    const VocabularyEntry *entry = spelling.text ? *find_slot(index, spelling, nothing) : NULL;
    if (!entry) return FAIL(error, ASR_ERROR_FORMAT, "'unk_token' must name a token in 'vocab'");
    tokenizer->unknown = (int32_t)entry->id;
    return true;
}

static bool create_splitter(Tokenizer *tokenizer, const json_t *root, Error *error)
{
    const json_t *pre_tokenizer = json_object_get(root, "pre_tokenizer");
    tokenizer->add_prefix_space = json_is_true(json_object_get(pre_tokenizer, "add_prefix_space"));
    tokenizer->splitter = bpe_splitter_create(error);
    return tokenizer->splitter != NULL;
}

static bool load_parts(Tokenizer *tokenizer, const TokenizerFile *file, Error *error)
{
    SpellingIndex index = {0};
    bool ok =
        tokenizer_kind_check(file->root, &tokenizer->kind, error) &&
        load_vocabulary(tokenizer, &file->vocabulary, &index, error) &&
        load_added_tokens(tokenizer, json_object_get(file->root, "added_tokens"), error) &&
        load_merges(tokenizer, &file->merges, &index, error) &&
        (tokenizer->kind != TOKENS_OF_BYTES ? find_unknown(tokenizer, file->root, &index, error)
                                            : create_splitter(tokenizer, file->root, error));
    free(index.slots);
    return ok;
}

Tokenizer *tokenizer_parse(const char *json, size_t size, const char *name, Error *error)
{
    TokenizerFile file;
    Tokenizer *tokenizer = tokenizer_file_parse(&file, json, size, name, error)
                               ? allocate(1, sizeof *tokenizer, error)
                               : NULL;
    if (tokenizer && !load_parts(tokenizer, &file, error)) {
        error_prefix(error, "%s", name);
        tokenizer_free(tokenizer);
        tokenizer = NULL;
    }
    tokenizer_file_free(&file);
    return tokenizer;
}

Tokenizer *tokenizer_load(const char *path, Error *error)
{
    Buffer json = {0};
    Tokenizer *tokenizer = text_file_read(path, JSON_MAX_BYTES, &json, error)
                               ? tokenizer_parse(buffer_text(&json), json.size, path, error)
                               : NULL;
    buffer_free(&json);
    return tokenizer;
}

int32_t tokenizer_add(Tokenizer *tokenizer, const char *text, Error *error)
{
    int32_t id = (int32_t)tokenizer->size;
    TokenSpelling spelling = {text, strlen(text)};
    TokenEntry *token = token_entry(tokenizer, id, spelling, error);
    if (!token) return -1;
    *token =
        (TokenEntry){.start = (uint32_t)tokenizer->bytes.size, .size = (uint32_t)spelling.size};
    buffer_append_text(&tokenizer->bytes, text);
    return buffer_check(&tokenizer->bytes, error) ? id : -1;
}

void tokenizer_free(Tokenizer *tokenizer)
{
    if (!tokenizer) return;
    free(tokenizer->tokens);
    buffer_free(&tokenizer->bytes);
    buffer_free(&tokenizer->added);
    bpe_merges_free(&tokenizer->merges);
    bpe_splitter_free(tokenizer->splitter);
    interner_free(&tokenizer->characters);
    buffer_free(&tokenizer->character_ids);
    free(tokenizer);
}
