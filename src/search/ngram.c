#include "search/ngram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utf8proc.h>

#include "base/random.h"
#include "base/text/utf8.h"

/* What the keys of the two kinds of entry start from. */
enum { GRAM_SEED = 2, BEGINNING_SEED = 3 };
enum { FIRST_CAPACITY = 1024 };

#define UNLISTED_UNKNOWN (-100.0)

WordKey word_key_extend(WordKey key, int32_t character)
{
    return random_mix(key, (uint64_t)character);
}

WordKey word_key_of(const char *text, size_t size)
{
    WordKey key = EMPTY_WORD;
    for (size_t at = 0; at < size;) {
        int32_t character = 0;
        at += utf8_next(text + at, size - at, &character);
        key = word_key_extend(key, character);
    }
    return key;
}

WordKey ngram_unknown(void)
{
    return word_key_of("<unk>", strlen("<unk>"));
}

WordKey ngram_sentence_end(void)
{
    return word_key_of("</s>", strlen("</s>"));
}

NgramHistory ngram_sentence_start(void)
{
    return (NgramHistory){{word_key_of("<s>", strlen("<s>"))}, 1};
}

/* An n-gram's key takes its words from the last to the first, so a longer history extends it. */
static uint64_t chain(uint64_t key, WordKey word)
{
    return random_mix(key, word) | 1;
}

/* The entry, or the empty place where it belongs. The capacity is a power of two. */
static NgramEntry *place_of(const NgramModel *model, uint64_t key)
{
    size_t mask = model->capacity - 1, at = (key >> 1) & mask;
    while (model->entries[at].key && model->entries[at].key != key) at = (at + 1) & mask;
    return &model->entries[at];
}

static const NgramEntry *find(const NgramModel *model, uint64_t key)
{
    const NgramEntry *entry = model->capacity ? place_of(model, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

static bool grow(NgramModel *model, Error *error)
{
    NgramModel larger = *model;
    larger.capacity = MAX(2 * model->capacity, FIRST_CAPACITY);
    larger.entries = allocate(larger.capacity, sizeof *larger.entries, error);
    if (!larger.entries) return false;
    for (size_t i = 0; i < model->capacity; i++) {
        if (model->entries[i].key) *place_of(&larger, model->entries[i].key) = model->entries[i];
    }
    free(model->entries);
    *model = larger;
    return true;
}

/* Of two entries with one key, the likelier stays. */
static bool insert(NgramModel *model, NgramEntry entry, Error *error)
{
    if (model->count >= model->capacity / 4 * 3 && !grow(model, error)) return false;
    NgramEntry *place = place_of(model, entry.key);
    model->count += !place->key;
    if (!place->key || entry.logprob > place->logprob) *place = entry;
    return true;
}

bool ngram_add(NgramModel *model, const WordKey *words, int count, float logprob, float backoff,
               Error *error)
{
    uint64_t key = GRAM_SEED;
    for (int i = count - 1; i >= 0; i--) key = chain(key, words[i]);
    model->order = MAX(model->order, count);
    return insert(model, (NgramEntry){key, logprob, backoff}, error);
}

bool ngram_add_word(NgramModel *model, const char *text, size_t size, float logprob, float backoff,
                    Error *error)
{
    WordKey key = EMPTY_WORD;
    bool marker = *text == '<' || *text == '[';
    for (size_t at = 0; at < size;) {
        int32_t character = 0;
        at += utf8_next(text + at, size - at, &character);
        key = word_key_extend(key, character);
        if (marker) continue;
        model->has_capitals |= utf8proc_tolower(character) != character;
        model->has_small_letters |= utf8proc_toupper(character) != character;
        if (!insert(model, (NgramEntry){chain(BEGINNING_SEED, key), logprob, 0}, error))
            return false;
    }
    return ngram_add(model, &key, 1, logprob, backoff, error);
}

void ngram_free(NgramModel *model)
{
    free(model->entries);
    *model = (NgramModel){0};
}

bool ngram_knows(const NgramModel *model, WordKey word)
{
    return find(model, chain(GRAM_SEED, word));
}

double ngram_best_beginning(const NgramModel *model, WordKey beginning)
{
    const NgramEntry *entry = find(model, chain(BEGINNING_SEED, beginning));
    return entry ? entry->logprob : -INFINITY;
}

/* The longest n-gram that is listed, plus the back-off of every longer history. Pruning can remove
 * an n-gram and keep a longer one that ends in it, so a miss does not end the search. */
double ngram_step(const NgramModel *model, NgramHistory *history, WordKey word)
{
    if (!ngram_knows(model, word)) word = ngram_unknown();
    uint64_t gram = chain(GRAM_SEED, word), context = GRAM_SEED;
    const NgramEntry *alone = find(model, gram);
    double logprob = alone ? alone->logprob : UNLISTED_UNKNOWN;
    for (int i = 0; i < MIN(history->count, model->order - 1); i++) {
        gram = chain(gram, history->words[i]);
        context = chain(context, history->words[i]);
        const NgramEntry *longer = find(model, gram),
                         *before = longer ? NULL : find(model, context);
        logprob = longer ? longer->logprob : logprob + (before ? before->backoff : 0);
    }
    history->count = MIN(history->count + 1, MAX_NGRAM_ORDER - 1);
    memmove(history->words + 1, history->words, (history->count - 1) * sizeof word);
    history->words[0] = word;
    return logprob;
}
