#include "cli/resume/saved_segment.h"

#include <math.h>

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

/* Room for an item of each element of a JSON array. NULL if there are none. */
static void *make_room(Buffer *buffer, const json_t *list, size_t item_size)
{
    buffer_truncate(buffer, 0);
    return json_array_size(list) ? buffer_extend(buffer, json_array_size(list) * item_size) : NULL;
}

static bool restore_lists(RestoredSegment *restored, const json_t *saved_tokens,
                          const json_t *saved_words, const json_t *saved_others)
{
    int32_t *tokens = make_room(&restored->tokens, saved_tokens, sizeof *tokens);
    asr_word *words = make_room(&restored->words, saved_words, sizeof *words);
    asr_alternative *others = make_room(&restored->alternatives, saved_others, sizeof *others);
    bool ok = !restored->tokens.failed && !restored->words.failed && !restored->alternatives.failed;
    asr_segment *segment = &restored->segment;
    segment->tokens = tokens;
    segment->token_count = json_array_size(saved_tokens);
    for (size_t i = 0; tokens && i < segment->token_count; i++)
        tokens[i] = (int32_t)json_integer_value(json_array_get(saved_tokens, i));
    for (size_t i = json_array_size(saved_words); ok && words && i-- > 0;) {
        asr_word *word = &words[i];
        ok = read_timed(json_array_get(saved_words, i), &word->text, &word->start, &word->end,
                        &word->probability);
        word->next = segment->words;
        segment->words = word;
    }
    for (size_t i = json_array_size(saved_others); ok && others && i-- > 0;) {
        asr_alternative *other = &others[i];
        ok = read_timed(json_array_get(saved_others, i), &other->text, &other->start, &other->end,
                        &other->score);
        other->next = segment->alternatives;
        segment->alternatives = other;
    }
    return ok;
}

bool segment_restore(RestoredSegment *restored, json_t *saved)
{
    json_incref(saved);
    json_decref(restored->saved);
    restored->saved = saved;
    asr_segment *segment = &restored->segment;
    *segment = (asr_segment){0};
    json_int_t seek = 0;
    json_t *figures[4], *language = NULL, *tokens = NULL, *words = NULL, *others = NULL;
    if (json_unpack(saved, "[I FF s oooo o ooo]", &seek, &segment->start, &segment->end,
                    &segment->text, &figures[0], &figures[1], &figures[2], &figures[3], &language,
                    &tokens, &words, &others) != 0)
        return false;
    segment->seek = seek;
    segment->temperature = restore_number(figures[0]);
    segment->avg_logprob = restore_number(figures[1]);
    segment->compression_ratio = restore_number(figures[2]);
    segment->no_speech_prob = restore_number(figures[3]);
    segment->language = json_string_value(language);
    return restore_lists(restored, tokens, words, others);
}

void restored_segment_free(RestoredSegment *restored)
{
    json_decref(restored->saved);
    buffer_free(&restored->tokens);
    buffer_free(&restored->words);
    buffer_free(&restored->alternatives);
    *restored = (RestoredSegment){0};
}
