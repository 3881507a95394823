#include "text/tokenizer/vocabulary.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/json.h"
#include "base/text/utf8.h"
#include "text/tokenizer/bpe_learn.h"
#include "text/tokenizer/spaced_words.h"
#include "text/tokenizer/tokenizer.h"

enum { CODE_POINTS = 0x110000 };

/* Not "<unk>", which real transcripts hold, and which `tokenizers` would then match in them. */
static const char *const special_names[FIRST_TEXT_TOKEN] = {[TOKEN_PAD] = "<|pad|>",
                                                            [TOKEN_UNK] = "<|unk|>",
                                                            [TOKEN_BOS] = "<|bos|>",
                                                            [TOKEN_EOS] = "<|eos|>"};

typedef struct {
    Interner words;
    Buffer weights;  /* of int64_t, by word */
    Interner tokens; /* by id */
    Buffer merges;   /* of BpePair */
    int weight;      /* of the text being read */
} Vocabulary;

/* ---- Learning ---- */

static bool count_word(void *user, const char *word, size_t size, Error *error)
{
    Vocabulary *vocabulary = user;
    int32_t known = vocabulary->words.count;
    int32_t number = interner_add(&vocabulary->words, word, size, error);
    if (number == known) buffer_append(&vocabulary->weights, &(int64_t){0}, sizeof(int64_t));
    if (number < 0 || !buffer_check(&vocabulary->weights, error)) return false;
    ((int64_t *)vocabulary->weights.data)[number] += vocabulary->weight;
    return true;
}

/* The special tokens, then the characters in Unicode's order. */
static bool add_alphabet(Vocabulary *vocabulary, Error *error)
{
    bool *seen = allocate(CODE_POINTS, sizeof *seen, error), ok = true;
    if (!seen) return false;
    const Buffer *text = &vocabulary->words.bytes;
    for (size_t at = 0; at < text->size;) {
        int32_t code = 0;
        at += utf8_next(text->data + at, text->size - at, &code);
        seen[code] = true;
    }
    for (int id = 0; ok && id < FIRST_TEXT_TOKEN; id++) {
        const char *name = special_names[id];
        ok = interner_add(&vocabulary->tokens, name, strlen(name), error) >= 0;
    }
    for (int32_t code = 0; ok && code < CODE_POINTS; code++) {
        if (!seen[code]) continue;
        uint8_t bytes[4];
        size_t size = (size_t)utf8proc_encode_char(code, bytes);
        ok = interner_add(&vocabulary->tokens, bytes, size, error) >= 0;
    }
    free(seen);
    return ok;
}

static bool spell_words(const Vocabulary *vocabulary, BpeTrainer *trainer, Error *error)
{
    const int64_t *weights = (const int64_t *)vocabulary->weights.data;
    for (int32_t number = 0; number < vocabulary->words.count; number++) {
        if (!weights[number]) continue;
        size_t size = 0;
        const char *word = interner_get(&vocabulary->words, number, &size);
        for (size_t at = 0, length = 0; at < size; at += length) {
            int32_t code = 0;
            length = utf8_next(word + at, size - at, &code);
            int32_t id = interner_find(&vocabulary->tokens, word + at, length);
            if (!bpe_trainer_add(trainer, id, at == 0, weights[number], error)) return false;
        }
    }
    return true;
}

static void append_token(Buffer *out, const Vocabulary *vocabulary, int32_t id)
{
    size_t size = 0;
    const char *bytes = interner_get(&vocabulary->tokens, id, &size);
    buffer_append(out, bytes, size);
}

/* Passes over a pair that spells a special token's name, since a name has only one id. */
static bool add_merge(Vocabulary *vocabulary, BpeTrainer *trainer, BpePair pair, Error *error)
{
    Buffer spelling = {0};
    append_token(&spelling, vocabulary, pair.left);
    append_token(&spelling, vocabulary, pair.right);
    int32_t fresh = vocabulary->tokens.count, id = -1;
    if (buffer_check(&spelling, error))
        id = interner_add(&vocabulary->tokens, spelling.data, spelling.size, error);
    buffer_free(&spelling);
    if (id != fresh) return id >= 0;
    buffer_append(&vocabulary->merges, &pair, sizeof pair);
    return buffer_check(&vocabulary->merges, error) && bpe_trainer_merge(trainer, pair, id, error);
}

static bool add_merges(Vocabulary *vocabulary, int size, Error *error)
{
    if (size < vocabulary->tokens.count || size > TOKENIZER_MAX_SIZE) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "a vocabulary of %d tokens is impossible for text with %d different "
                    "characters; choose from %d to %d, or 0 for characters alone",
                    size, vocabulary->tokens.count - FIRST_TEXT_TOKEN, vocabulary->tokens.count,
                    TOKENIZER_MAX_SIZE);
    }
    BpeTrainer trainer = {0};
    bool ok = spell_words(vocabulary, &trainer, error);
    while (ok && vocabulary->tokens.count < size) {
        BpePair pair = {0};
        int64_t count = 0;
        ok = bpe_trainer_take(&trainer, &pair, &count, error);
        if (!ok || count < 2) break;
        ok = add_merge(vocabulary, &trainer, pair, error);
    }
    bpe_trainer_free(&trainer);
    return ok;
}

/* ---- Writing ---- */

static void write_token(Buffer *json, const Vocabulary *vocabulary, int32_t id)
{
    size_t size = 0;
    const char *bytes = interner_get(&vocabulary->tokens, id, &size);
    json_t *string = json_stringn(bytes, size);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    if (quoted) buffer_append_text(json, quoted);
    json->failed |= !quoted;
    free(quoted);
    json_decref(string);
}

static void write_file(Buffer *json, const Vocabulary *vocabulary)
{
    buffer_append_text(json, "{\n  \"version\": \"1.0\",\n  \"added_tokens\": [");
    for (int id = 0; id < FIRST_TEXT_TOKEN; id++) {
        buffer_printf(
            json,
            "%s\n    {\"id\": %d, \"content\": \"%s\", \"single_word\": false, \"lstrip\": "
            "false, \"rstrip\": false, \"normalized\": false, \"special\": true}",
            id ? "," : "", id, special_names[id]);
    }
    buffer_printf(json,
                  "\n  ],\n  \"normalizer\": %s,\n  \"pre_tokenizer\": %s,\n  \"decoder\": %s,\n"
                  "  \"model\": {\n    \"type\": \"BPE\",\n    \"unk_token\": \"%s\",\n"
                  "    \"vocab\": {",
                  SPACED_WORDS_NORMALIZER, SPACED_WORDS_METASPACE, SPACED_WORDS_METASPACE,
                  special_names[TOKEN_UNK]);
    for (int32_t id = 0; id < vocabulary->tokens.count; id++) {
        buffer_printf(json, "%s\n      ", id ? "," : "");
        write_token(json, vocabulary, id);
        buffer_printf(json, ": %d", id);
    }
    buffer_append_text(json, "\n    },\n    \"merges\": [");
    const BpePair *merges = (const BpePair *)vocabulary->merges.data;
    for (size_t i = 0; i < vocabulary->merges.size / sizeof *merges; i++) {
        buffer_printf(json, "%s\n      [", i ? "," : "");
        write_token(json, vocabulary, merges[i].left);
        buffer_append_text(json, ", ");
        write_token(json, vocabulary, merges[i].right);
        buffer_append_text(json, "]");
    }
    buffer_append_text(json, "\n    ]\n  }\n}\n");
}

bool vocabulary_learn(const char *const *texts, size_t count, int size, Buffer *json, Error *error)
{
    return vocabulary_learn_partly(texts, count, count, size, json, error);
}

bool vocabulary_learn_partly(const char *const *texts, size_t count, size_t merged, int size,
                             Buffer *json, Error *error)
{
    Vocabulary vocabulary = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        vocabulary.weight = i < merged;
        ok = spaced_words_run(texts[i], count_word, &vocabulary, error);
    }
    if (ok && !vocabulary.words.count)
        ok = FAIL(error, ASR_ERROR_USAGE, "there is no text to learn a vocabulary from");
    ok = ok && add_alphabet(&vocabulary, error) && (!size || add_merges(&vocabulary, size, error));
    if (ok) write_file(json, &vocabulary);
    interner_free(&vocabulary.words);
    buffer_free(&vocabulary.weights);
    interner_free(&vocabulary.tokens);
    buffer_free(&vocabulary.merges);
    return ok && buffer_check(json, error);
}
