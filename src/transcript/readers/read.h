/* A whole transcript from a file: JSON, SubRip, WebVTT or a TextGrid, which its content tells
 * apart. docs/formats.md says what is taken from each.
 *
 * Segments come in order of their starts, and none is blank. A segment's words, where it has any,
 * spell its text; a probability that the file does not give is NAN. From subtitles, a segment is a
 * cue, with "\n" between its lines and without its markup. A cue that speakers share is a segment
 * for each, with the same times. */
#ifndef ASR_TRANSCRIPT_READERS_READ_H
#define ASR_TRANSCRIPT_READERS_READ_H

#include "transcript/transcript.h"

/* Both fill an empty transcript. Free it even after a failure. "-" is standard input. */
bool transcript_read(const char *path, Transcript *transcript, Error *error);

/* The same for a file's bytes. Errors begin with `name`. */
bool transcript_parse(const char *bytes, size_t size, const char *name, Transcript *transcript,
                      Error *error);

/* Start from {0}, and free it even after a failure. */
typedef struct {
    Transcript *items;
    size_t count, capacity;
} TranscriptList;

/* As transcript_read, for a file that may be JSON with a line for each of several recordings. */
bool transcript_list_read(const char *path, TranscriptList *list, Error *error);
void transcript_list_free(TranscriptList *list);

#endif
