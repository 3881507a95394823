#include "server/shapes.h"

#include <math.h>

#include "text/one_line.h"

json_t *shape_join(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0) return object;
    json_decref(object);
    return NULL;
}

double shape_seconds(double seconds)
{
    return seconds > 0 ? round(seconds * 1000) / 1000 : 0;
}

const char *shape_append_text(Buffer *line, const char *text, bool is_apart)
{
    size_t before = line->size;
    /* Some scripts put no space between segments. */
    if (before && (is_apart || one_line_starts_with_gap(text))) buffer_append_text(line, " ");
    one_line_append(line, text);
    return buffer_text(line) + before;
}

static json_t *describe_word(const asr_word *word, const char *text)
{
    return json_pack("{ss sf sf sf}", "word", text, "start", shape_seconds(word->start), "end",
                     shape_seconds(word->end), "probability", word->probability);
}

static json_t *describe_logprob(const asr_word *word, const char *text)
{
    json_t *token = json_sprintf("%s%s", one_line_starts_with_gap(word->text) ? " " : "", text);
    json_t *bytes = json_array();
    for (size_t i = 0; i < json_string_length(token); i++)
        json_array_append_new(bytes, json_integer((uint8_t)json_string_value(token)[i]));
    return json_pack("{so sf so}", "token", token, "logprob", log(fmax(word->probability, 1e-30)),
                     "bytes", bytes);
}

static json_t *describe_each(const asr_word *words,
                             json_t *(*describe)(const asr_word *word, const char *text))
{
    json_t *list = json_array();
    Buffer text = {0};
    for (const asr_word *word = words; list && word; word = word->next) {
        if (one_line_is_blank(word->text)) continue;
        buffer_truncate(&text, 0);
        one_line_append(&text, word->text);
        if (json_array_append_new(list, describe(word, buffer_text(&text))) == 0 && !text.failed)
            continue;
        json_decref(list);
        list = NULL;
    }
    buffer_free(&text);
    return list;
}

json_t *shape_words(const asr_word *words)
{
    return describe_each(words, describe_word);
}

json_t *shape_logprobs(const asr_word *words)
{
    return describe_each(words, describe_logprob);
}
