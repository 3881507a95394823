/* The audio of a manifest's row. Errors begin with the row's file and line. Safe to use from
 * several threads. */
#ifndef ASR_DATA_CORPUS_EXCERPT_H
#define ASR_DATA_CORPUS_EXCERPT_H

#include "data/manifest/manifest.h"

/* Before a row is transcribed: fails, with no file and line, if the recording plainly lacks the
 * part or the channel, or has another duration. A pipe passes, since it can be read only once. */
bool excerpt_check(const Utterance *row, Error *error);

/* Fails if all the times are evidently not seconds, although the earliest may fit as such. */
bool excerpts_check_unit(const Manifest *manifest, Error *error);

/* Finds the length in samples, or some length above `most` for audio that is longer. Unless it is
 * to be `thorough` it decodes only the end, which shows a file that is cut short but not one that
 * is damaged in the middle. */
bool excerpt_measure(const Utterance *row, size_t most, bool thorough, size_t *length,
                     Error *error);

/* Fills `samples` with the length that was measured. */
bool excerpt_read(const Utterance *row, float *samples, size_t length, Error *error);

/* Whether a regular file begins as audio or video does. It costs one short read. */
bool excerpt_file_is_recording(const char *path);

#endif
