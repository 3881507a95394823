/* Lists of recordings and their transcripts. docs/manifests.md describes the kinds and the limits.
 * A Manifest owns its rows and their strings, and any number of threads may read it. */
#ifndef ASR_DATA_MANIFEST_MANIFEST_H
#define ASR_DATA_MANIFEST_MANIFEST_H

#include "base/buffer.h"

/* A cell such as "studio", which can be passed over only if there is no channel to choose. */
enum { CHANNEL_UNKNOWN = -1 };

/* Strings are trimmed UTF-8 with no tabs or line breaks, and NULL where absent. */
typedef struct {
    const char *id;     /* never NULL or empty, and unique in its manifest */
    const char *audio;  /* ready to open and never "-"; the file may not exist */
    const char *text;   /* may be empty */
    const char *source; /* what a text model reads in place of audio */
    const char *speaker, *language, *translation;
    const char *track; /* of a file with several: a number from 1, or a language */
    double start, end; /* seconds, with 0 <= start < end; 0 and NAN where absent */
    double whole;      /* the length that a duration with no start gives the recording, or 0 */
    const char *time_column; /* the name of the one that gave that or the end, else the start */
    int channel;             /* from 1; 0 for their mix, or CHANNEL_UNKNOWN */
    const char *file;        /* where the row is, for errors */
    size_t line;
} Utterance;

typedef struct {
    Utterance *rows; /* in the file's order */
    size_t count;    /* 0 for a header with no rows */
    Buffer blocks;   /* private: the allocations that the strings lie in */
} Manifest;

/* What every row must have. */
enum { NEED_AUDIO = 1, NEED_TEXT = 2, NEED_SOURCE = 4 };

/* Reads a file, a pipe, "-" for standard input, or a Kaldi data folder. Failure leaves the manifest
 * zeroed. */
bool manifest_read(const char *path, int needs, Manifest *manifest, Error *error);

/* Hears of each row that is left out, and of how many were kept before it. */
typedef struct {
    void (*report)(void *user, size_t rows_before, const Error *bad_row);
    void *user;
} BadRows;

/* The same, but carries on past bad rows. It still fails where the whole file is in doubt: its
 * encoding, its header or its quoting. */
bool manifest_read_good_rows(const char *path, int needs, BadRows bad_rows, Manifest *manifest,
                             Error *error);

/* Does nothing to a zeroed manifest. */
void manifest_free(Manifest *manifest);

#endif
