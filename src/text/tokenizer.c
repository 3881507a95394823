#include "text/tokenizer.h"

#include <stdlib.h>
#include <string.h>

#include "text/tokenizer_tables.h"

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
