#include "text/tokenizer/tokenizer.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/tokenizer/spaced_words.h"
#include "text/tokenizer/tables.h"

int tokenizer_size(const Tokenizer *tokenizer)
{
    return (int)tokenizer->size;
}

int32_t tokenizer_unknown(const Tokenizer *tokenizer)
{
    return tokenizer->kind == TOKENS_OF_BYTES ? -1 : tokenizer->unknown;
}

int tokenizer_find_added(const Tokenizer *tokenizer, const char *content)
{
    const int32_t *ids = (const int32_t *)tokenizer->added.data;
    size_t size = strlen(content);
    for (size_t i = 0; i < tokenizer->added.size / sizeof *ids; i++) {
        const TokenEntry *token = &tokenizer->tokens[ids[i]];
        if (token->size == size && memcmp(tokenizer->bytes.data + token->start, content, size) == 0)
            return ids[i];
    }
    return -1;
}

const char *tokenizer_content(const Tokenizer *tokenizer, int32_t id, size_t *size)
{
    *size = 0;
    if (id < 0 || (size_t)id >= tokenizer->size) return "";
    *size = tokenizer->tokens[id].size;
    return tokenizer->bytes.data + tokenizer->tokens[id].start;
}

const char *tokenizer_bytes(const Tokenizer *tokenizer, int32_t id, size_t *size)
{
    const char *content = tokenizer_content(tokenizer, id, size);
    if (*size && tokenizer->tokens[id].special) *size = 0;
    return content;
}

typedef struct {
    const Tokenizer *tokenizer;
    Buffer *ids;
} Tokenizing;

static bool spell_bytes(const Tokenizer *tokenizer, const char *word, size_t size, int32_t *ids,
                        Error *error)
{
    for (size_t i = 0; i < size; i++) {
        ids[i] = tokenizer->byte_ids[(uint8_t)word[i]];
        if (ids[i] < 0) {
            return FAIL(error, ASR_ERROR_USAGE, "the model's vocabulary cannot spell '%.*s'",
                        size < 80 ? (int)size : 80, word);
        }
    }
    return true;
}

/* Returns how many there are. */
static size_t spell_characters(const Tokenizer *tokenizer, const char *word, size_t size,
                               int32_t *ids)
{
    const int32_t *known = (const int32_t *)tokenizer->character_ids.data;
    size_t count = 0;
    for (size_t at = 0, length = 0; at < size; at += length) {
        int32_t code = 0;
        length = utf8_next(word + at, size - at, &code);
        int32_t number = interner_find(&tokenizer->characters, word + at, length);
        ids[count++] = number < 0 ? tokenizer->unknown : known[number];
    }
    return count;
}

static bool encode_word(void *user, const char *word, size_t size, Error *error)
{
    const Tokenizing *encoding = user;
    const Tokenizer *tokenizer = encoding->tokenizer;
    size_t start = encoding->ids->size;
    int32_t *ids = buffer_extend(encoding->ids, size * sizeof *ids);
    if (!ids) return FAIL_MEMORY(error);
    if (tokenizer->kind != TOKENS_OF_BYTES) {
        size = spell_characters(tokenizer, word, size, ids);
    } else if (!spell_bytes(tokenizer, word, size, ids, error)) {
        return false;
    }
    if (tokenizer->merges.count && !bpe_merges_apply(&tokenizer->merges, ids, &size, error))
        return false;
    buffer_truncate(encoding->ids, start + size * sizeof *ids);
    return true;
}

static bool encode_bytes(Tokenizing *encoding, const char *text, Error *error)
{
    const Tokenizer *tokenizer = encoding->tokenizer;
    bool add_space = tokenizer->add_prefix_space && *text && *text != ' ';
    char *spaced = text_format(error, "%s%s", add_space ? " " : "", text);
    bool ok = spaced && bpe_splitter_run(tokenizer->splitter, spaced, encode_word, encoding, error);
    free(spaced);
    return ok;
}

static bool encode_characters(Tokenizing *encoding, const char *text, Error *error)
{
    char *plain = encoding->tokenizer->kind == TOKENS_OF_SENTENCEPIECE
                      ? (char *)utf8proc_NFKC((const uint8_t *)text)
                      : NULL;
    bool ok = spaced_words_run(plain ? plain : text, encode_word, encoding, error);
    free(plain);
    return ok;
}

bool tokenizer_encode(const Tokenizer *tokenizer, const char *text, Buffer *ids, Error *error)
{
    Tokenizing encoding = {tokenizer, ids};
    size_t start = ids->size;
    bool ok = tokenizer->kind != TOKENS_OF_BYTES ? encode_characters(&encoding, text, error)
                                                 : encode_bytes(&encoding, text, error);
    if (!ok) buffer_truncate(ids, start);
    return ok;
}
