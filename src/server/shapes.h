/* The parts that answers and live events share. A json_t is NULL if memory ran out. */
#ifndef ASR_SERVER_SHAPES_H
#define ASR_SERVER_SHAPES_H

#include "base/buffer.h"
#include "base/json.h"

/* One object with the fields of both, which it takes over. */
json_t *shape_join(json_t *object, json_t *more);

/* To the millisecond. */
double shape_seconds(double seconds);

/* Appends a segment's text as one line, after a space if it begins a word or `is_apart`. Returns
 * what was added. */
const char *shape_append_text(Buffer *line, const char *text, bool is_apart);

json_t *shape_words(const asr_word *words);

/* OpenAI's "logprobs", with an entry for each word. */
json_t *shape_logprobs(const asr_word *words);

#endif
