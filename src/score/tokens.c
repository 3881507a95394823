#include "score/tokens.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text/utf8.h"
#include "text/unspaced.h"
#include "text/words.h"

/* A hash table that is never more than half full. */
typedef struct {
    uint32_t *slots; /* a symbol plus 1, or 0 */
    size_t mask;
    ScoreToken *tokens; /* by symbol */
    uint32_t count;
} TokenTable;

ScoreToken token_next(const char **text, Unit unit)
{
    while (unit != UNIT_CHARACTER && **text == ' ') ++*text;
    ScoreToken token = {*text, 0};
    int32_t code = 0;
    if (unit == UNIT_WORD) {
        token.size = (size_t)(strchrnul(*text, ' ') - *text);
    } else if (**text) {
        token.size = utf8_next(*text, strnlen(*text, 4), &code);
    }
    *text += token.size;
    return token;
}

void tally_add(ScriptTally *tally, const char *text)
{
    for (bool in_word = false; *text;) {
        int32_t code = 0;
        bool is_letter = word_character_size(text);
        text += utf8_next(text, strnlen(text, 4), &code);
        bool is_unspaced = is_letter && is_unspaced_script(code);
        tally->unspaced_characters += is_unspaced;
        tally->other_words += is_letter && !is_unspaced && !in_word;
        in_word = is_letter && !is_unspaced;
    }
}

Unit tally_unit(ScriptTally tally)
{
    return tally.unspaced_characters > tally.other_words ? UNIT_NON_SPACE : UNIT_WORD;
}

int token_compare(ScoreToken a, ScoreToken b)
{
    int order = memcmp(a.text, b.text, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static size_t count_tokens(const char *text, Unit unit)
{
    size_t count = 0;
    while (count <= MAX_TOKENS && token_next(&text, unit).size) count++;
    return count;
}

static uint32_t symbol_of(TokenTable *alphabet, ScoreToken token)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < token.size; i++) hash = random_mix(hash, (uint8_t)token.text[i]);
    for (;; hash++) {
        uint32_t *slot = &alphabet->slots[hash & alphabet->mask];
        if (!*slot) {
            alphabet->tokens[alphabet->count] = token;
            *slot = ++alphabet->count;
        }
        if (token_compare(alphabet->tokens[*slot - 1], token) == 0) return *slot - 1;
    }
}

bool tokens_number(const char *reference, const char *hypothesis, Unit unit, SymbolPair *pair,
                   Error *error)
{
    size_t n = count_tokens(reference, unit), m = count_tokens(hypothesis, unit), slots = 1;
    if (n > MAX_TOKENS || m > MAX_TOKENS) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "the %s has more than the limit of %d %s; split it into several utterances",
                    n > MAX_TOKENS ? "reference" : "hypothesis", MAX_TOKENS,
                    unit == UNIT_WORD ? "words" : "characters");
    }
    while (slots < 2 * (n + m)) slots *= 2;
    TokenTable alphabet = {.slots = allocate(slots, sizeof(uint32_t), error),
                           .mask = slots - 1,
                           .tokens = allocate(n + m, sizeof(ScoreToken), error)};
    uint32_t *symbols =
        alphabet.slots && alphabet.tokens ? allocate(n + m, sizeof *symbols, error) : NULL;
    if (symbols) {
        for (size_t i = 0; i < n + m; i++) {
            symbols[i] = symbol_of(&alphabet, token_next(i < n ? &reference : &hypothesis, unit));
        }
        *pair = (SymbolPair){{symbols, n}, {symbols + n, m}, alphabet.count, symbols};
    }
    free(alphabet.slots);
    free(alphabet.tokens);
    return symbols != NULL;
}
