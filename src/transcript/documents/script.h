/* Running text as people write it down: an interview, a play, a screenplay, or our own text.
 * docs/align.md has the rules. */
#ifndef ASR_TRANSCRIPT_DOCUMENTS_SCRIPT_H
#define ASR_TRANSCRIPT_DOCUMENTS_SCRIPT_H

#include "transcript/readers/cues.h"

typedef struct {
    bool expects_names;  /* so that even one, on the first line, is believed */
    bool drops_headings; /* that Markdown or Word mark as such; otherwise they are asides */
} ScriptRules;

/* Appends an untimed cue for each line that has text, without the time and the name before it. A
 * speaker holds until the next. */
bool script_parse(const char *text, ScriptRules rules, Cues *cues, Error *error);

/* Sets whether the text is plainly a dialogue with "Name: " before its turns, and so no list of
 * separate utterances. */
bool script_is_dialogue(const char *text, bool *is_dialogue, Error *error);

#endif
