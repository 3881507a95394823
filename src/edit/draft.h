/* A transcript that a person is correcting, and the JSON in which the page sees and changes it.
 *
 * A segment is {start, end, text, speaker, channel, language, rank, words}, where the rank orders
 * those that start together. A word is {text, start, end, probability, typed}. A change is {remove,
 * add}, two lists of segments. A segment is known by its times, speaker, channel and text, and not
 * by its place, so a change can be made twice, after a restart, or after another tab's, and never
 * drops what it has not seen. */
#ifndef ASR_EDIT_DRAFT_H
#define ASR_EDIT_DRAFT_H

#include "base/json.h"
#include "transcript/formats/writer.h"

/* Start from {0}, and call draft_free even after a failure. */
typedef struct {
    Transcript transcript;
    json_t *typed;   /* the set of words that a person wrote; NULL while there are none */
    char origin[24]; /* the fingerprint of the subtitles or TextGrid that it began as, or "" */
} TranscriptDraft;

/* Takes up the key "edited" of a transcript's JSON, which may lack it. */
bool draft_recall(TranscriptDraft *draft, const json_t *document, Error *error);

/* {segments, duration, language, task, left_out, is_subtitles}. NULL if memory ran out. */
json_t *draft_describe(const TranscriptDraft *draft);

/* A malformed change is ASR_ERROR_USAGE, and changes nothing. It has `*clashed` if what it replaces
 * was already replaced by something else, which then stays beside it. */
bool draft_change(TranscriptDraft *draft, const json_t *change, bool *clashed, Error *error);

/* As transcript_write. JSON also gets the key "edited". */
bool draft_write(const TranscriptDraft *draft, const Format *format, const Layout *layout,
                 Buffer *out, Error *error);

/* The typed words that are worth favouring with --phrases. NULL if memory ran out. */
json_t *draft_phrases(const TranscriptDraft *draft);

void draft_free(TranscriptDraft *draft);

#endif
