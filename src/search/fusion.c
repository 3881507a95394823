#include "search/fusion.h"

#include <math.h>
#include <utf8proc.h>

#include "base/text/utf8.h"

/* In log10. <unk> stands for every word that the model lacks, so any one of them also pays for its
 * spelling; else running words together would be cheap. A closed vocabulary gets the floor. */
#define LEAST_UNKNOWN (-6.0)
#define SPELLING_COST 0.8

FusionState fusion_start(void)
{
    return (FusionState){ngram_sentence_start(), .spelled = EMPTY_WORD, .word = EMPTY_WORD};
}

static double score_word(const Fusion *fusion, NgramHistory *history, WordKey word, int length)
{
    double logprob = ngram_step(fusion->model, history, word);
    if (!ngram_knows(fusion->model, word) || word == ngram_unknown())
        logprob = fmax(logprob, LEAST_UNKNOWN) - SPELLING_COST * length;
    return fusion->weight * M_LN10 * logprob + fusion->word_bonus;
}

static void end_word(const Fusion *fusion, FusionState *state)
{
    if (state->length)
        state->settled += score_word(fusion, &state->history, state->word, state->length);
    state->spelled = state->word = EMPTY_WORD;
    state->length = state->marks = 0;
}

/* Punctuation around a word is no part of it, and the word takes the model's case if it has one. */
static void feed_character(const Fusion *fusion, FusionState *state, int32_t character)
{
    utf8proc_category_t kind = utf8proc_category(character);
    if (kind == UTF8PROC_CATEGORY_ZS || kind == UTF8PROC_CATEGORY_CC) {
        end_word(fusion, state);
        return;
    }
    bool mark = kind >= UTF8PROC_CATEGORY_PC && kind <= UTF8PROC_CATEGORY_PO;
    if (mark && !state->length) return;
    if (!fusion->model->has_capitals) {
        character = utf8proc_tolower(character);
    } else if (!fusion->model->has_small_letters) {
        character = utf8proc_toupper(character);
    }
    state->spelled = word_key_extend(state->spelled, character);
    state->marks++;
    if (mark) return;
    state->word = state->spelled;
    state->length += state->marks;
    state->marks = 0;
}

void fusion_feed(const Fusion *fusion, FusionState *state, int32_t token)
{
    size_t size = 0;
    const char *bytes = tokenizer_bytes(fusion->tokenizer, token, &size);
    for (size_t i = 0; i < size; i++) {
        bool continues = ((uint8_t)bytes[i] & 0xc0) == 0x80;
        if (!continues || state->partial_size == sizeof state->partial) state->partial_size = 0;
        state->partial[state->partial_size++] = bytes[i];
        int32_t character = 0;
        utf8_next(state->partial, state->partial_size, &character);
        if (character < 0) continue;
        state->partial_size = 0;
        feed_character(fusion, state, character);
    }
}

void fusion_end(const Fusion *fusion, FusionState *state)
{
    end_word(fusion, state);
    if (ngram_knows(fusion->model, ngram_sentence_end()))
        state->settled += fusion->weight * M_LN10 *
                          ngram_step(fusion->model, &state->history, ngram_sentence_end());
}

double fusion_score(const Fusion *fusion, const FusionState *state)
{
    if (!state->length) return state->settled;
    double best = ngram_best_beginning(fusion->model, state->word);
    if (best > -INFINITY)
        return state->settled + fusion->weight * M_LN10 * best + fusion->word_bonus;
    NgramHistory history = state->history;
    return state->settled + score_word(fusion, &history, ngram_unknown(), state->length);
}
