/* Which of a transcript's words a person wrote. A set is a JSON object whose keys are words with
 * their starts, and NULL is an empty one. */
#ifndef ASR_EDIT_TYPED_H
#define ASR_EDIT_TYPED_H

#include "base/json.h"
#include "transcript/transcript.h"

bool typed_has(const json_t *set, const asr_word *word);
bool typed_mark(json_t **set, const asr_word *word, bool is_typed, Error *error);

/* Both are NULL if memory ran out. */

/* Each as {word, start}. */
json_t *typed_list(const json_t *set, const Transcript *transcript);

/* The names and terms among them, bare of punctuation, and each once. */
json_t *typed_phrases(const json_t *set, const Transcript *transcript);

#endif
