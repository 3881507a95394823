#include "data/corpus/copy_drills.h"

#include <stdlib.h>

#include "base/random.h"
#include "text/tokenizer/stand_ins.h"

/* The rest show the model that a list may lack what is said. */
#define LISTED_SHARE 0.8

enum { SHORTEST_PHRASE = 6, LONGEST_PHRASE = 18 }; /* in bytes, before its last word is finished */

static void replace(int32_t *tokens, int count, int32_t token, int32_t with)
{
    for (int i = 0; i < count; i++) tokens[i] = tokens[i] == token ? with : tokens[i];
}

/* They start from a random one, so that all the stand-ins are trained. */
void drill_hide_rare_tokens(const RowTokens *all, double rarity, uint64_t key, int32_t *source,
                            int source_count, int32_t *text, int text_count)
{
    int32_t vocabulary = tokenizer_size(all->tokenizer),
            first = (int32_t)(random_mix(key, UINT32_MAX) % STAND_INS);
    for (int i = 0, hidden = 0; i < source_count && hidden < STAND_INS; i++) {
        int32_t token = source[i];
        if (token >= vocabulary ||
            random_uniform(key, token) * (rarity + (double)all->counts[token]) >= rarity)
            continue;
        int32_t stand_in = vocabulary + (first + hidden++) % STAND_INS;
        replace(source, source_count, token, stand_in);
        replace(text, text_count, token, stand_in);
    }
}

static bool begins_word(const Tokenizer *tokenizer, int32_t token, size_t *size)
{
    const char *bytes = tokenizer_bytes(tokenizer, token, size);
    return *size && *bytes == ' ';
}

/* A script without spaces has no words to keep whole. */
static Phrase draw_words(const Tokenizer *tokenizer, Phrase text, uint64_t key)
{
    size_t size = 0, total = 0,
           wanted = SHORTEST_PHRASE + random_mix(key, 0) % (LONGEST_PHRASE - SHORTEST_PHRASE + 1);
    int first = MAX((int)(random_mix(key, 1) % (uint64_t)text.length) - SHORTEST_PHRASE, 0);
    for (int back = 0;
         first && back < LONGEST_PHRASE && !begins_word(tokenizer, text.tokens[first], &size);
         back++)
        first--;
    int end = first;
    for (; end < text.length && total < wanted + LONGEST_PHRASE; end++, total += size) {
        if (begins_word(tokenizer, text.tokens[end], &size) && total >= wanted) break;
    }
    return (Phrase){text.tokens + first, end - first};
}

bool drill_draw_phrases(const RowTokens *all, const Examples *examples, int distractors,
                        uint64_t key, PhraseTree *tree, Error *error)
{
    *tree = (PhraseTree){0};
    Phrase *phrases = allocate(examples->count + distractors, sizeof *phrases, error);
    if (!phrases) return false;
    size_t count = 0;
    for (int i = 0; i < examples->count + distractors; i++) {
        uint64_t own = random_mix(key, i);
        Phrase text = token_row(&all->texts, random_mix(own, 2) % all->rows);
        if (i < examples->count) {
            if (random_uniform(own, 3) >= LISTED_SHARE) continue;
            const int *offsets = examples->token_offsets + i;
            text = (Phrase){examples->tokens + offsets[0], offsets[1] - offsets[0]};
        }
        if (text.length) phrases[count++] = draw_words(all->tokenizer, text, own);
    }
    bool ok = phrase_tree_build(tree, phrases, count, error);
    free(phrases);
    return ok;
}
