/* The readers behind transcript_parse. Each takes a file's text as cues_clean_text leaves it,
 * except that JSON is as it was written. They may overwrite it, and add segments in any order. */
#ifndef ASR_TRANSCRIPT_READERS_SOURCES_H
#define ASR_TRANSCRIPT_READERS_SOURCES_H

#include "transcript/transcript.h"

#define TRANSCRIPT_MAX_CHANNELS 64

bool transcript_from_subtitles(char *text, const char *name, Transcript *transcript, Error *error);
bool transcript_from_textgrid(char *text, const char *name, Transcript *transcript, Error *error);

/* Takes the recording at `*at` in the text, and moves that to the next one, or to the end. */
bool transcript_from_json(const char *text, const char **at, const char *name,
                          Transcript *transcript, Error *error);

/* Adds a segment that holds the text as a model would write it, with a leading space where the
 * script has spaces. `label` is NULL, a speaker, or a channel as we name one. The array `words`
 * may be empty. Blank text adds nothing. */
bool transcript_add_labelled(Transcript *transcript, asr_range span, const char *text,
                             const char *label, const asr_word *words, size_t count, Error *error);

#endif
