#include "api/recording/saved_segment.h"

#include <math.h>
#include <stdlib.h>

/* JSON has no infinity and no NaN. */
static json_t *save_number(double value)
{
    return isfinite(value) ? json_real(value) : json_sprintf("%f", value);
}

static double restore_number(const json_t *value)
{
    return json_is_string(value) ? strtod(json_string_value(value), NULL)
                                 : json_number_value(value);
}

static bool add_timed(json_t *list, const char *text, double start, double end, double figure)
{
    return json_array_append_new(list,
                                 json_pack("[sffo]", text, start, end, save_number(figure))) == 0;
}

json_t *segment_save(const asr_segment *segment)
{
    json_t *tokens = json_array(), *words = json_array(), *others = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < segment->token_count; i++)
        ok = json_array_append_new(tokens, json_integer(segment->tokens[i])) == 0;
    for (const asr_word *word = segment->words; ok && word; word = word->next)
        ok = add_timed(words, word->text, word->start, word->end, word->probability);
    for (const asr_alternative *other = segment->alternatives; ok && other; other = other->next)
        ok = add_timed(others, other->text, other->start, other->end, other->score);
    json_t *saved =
        json_pack("[I ff s oooo s? ooo]", (json_int_t)segment->seek, segment->start, segment->end,
                  segment->text, save_number(segment->temperature),
                  save_number(segment->avg_logprob), save_number(segment->compression_ratio),
                  save_number(segment->no_speech_prob), segment->language, tokens, words, others);
    if (ok) return saved;
    json_decref(saved);
    return NULL;
}

static bool read_timed(json_t *saved, const char **text, double *start, double *end, double *figure)
{
    json_t *number = NULL;
    if (json_unpack(saved, "[sFFo]", text, start, end, &number) != 0) return false;
    *figure = restore_number(number);
    return true;
}

/* These fill an array with an item for each element, whose strings they borrow. */

static bool read_words(const json_t *saved, asr_word *words, const asr_word **first)
{
    for (size_t i = json_array_size(saved); i-- > 0;) {
        asr_word *word = &words[i];
        if (!read_timed(json_array_get(saved, i), &word->text, &word->start, &word->end,
                        &word->probability))
            return false;
        word->next = *first;
        *first = word;
    }
    return true;
}

static bool read_alternatives(const json_t *saved, asr_alternative *others,
                              const asr_alternative **first)
{
    for (size_t i = json_array_size(saved); i-- > 0;) {
        asr_alternative *other = &others[i];
        if (!read_timed(json_array_get(saved, i), &other->text, &other->start, &other->end,
                        &other->score))
            return false;
        other->next = *first;
        *first = other;
    }
    return true;
}

static Segment *copy_with_lists(asr_segment segment, const json_t *saved_tokens,
                                const json_t *saved_words, const json_t *saved_others)
{
    Error ignored;
    segment.token_count = json_array_size(saved_tokens);
    int32_t *tokens = allocate(segment.token_count, sizeof *tokens, &ignored);
    asr_word *words = allocate(json_array_size(saved_words), sizeof *words, &ignored);
    asr_alternative *others = allocate(json_array_size(saved_others), sizeof *others, &ignored);
    bool ok = tokens && words && others && read_words(saved_words, words, &segment.words) &&
              read_alternatives(saved_others, others, &segment.alternatives);
    for (size_t i = 0; ok && i < segment.token_count; i++)
        tokens[i] = (int32_t)json_integer_value(json_array_get(saved_tokens, i));
    segment.tokens = tokens;
    Segment *copy = ok ? segment_copy(&segment, &ignored) : NULL;
    free(tokens);
    free(words);
    free(others);
    return copy;
}

Segment *segment_restore(json_t *saved)
{
    asr_segment segment = {0};
    json_int_t seek = 0;
    json_t *figures[4], *language = NULL, *tokens = NULL, *words = NULL, *others = NULL;
    if (json_unpack(saved, "[I FF s oooo o ooo]", &seek, &segment.start, &segment.end,
                    &segment.text, &figures[0], &figures[1], &figures[2], &figures[3], &language,
                    &tokens, &words, &others) != 0)
        return NULL;
    segment.seek = seek;
    segment.temperature = restore_number(figures[0]);
    segment.avg_logprob = restore_number(figures[1]);
    segment.compression_ratio = restore_number(figures[2]);
    segment.no_speech_prob = restore_number(figures[3]);
    segment.language = json_string_value(language);
    return copy_with_lists(segment, tokens, words, others);
}
