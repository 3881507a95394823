/* What a file beside a recording says about its stretches. docs/prepare.md describes the formats.
 */
#ifndef ASR_TRANSCRIPT_READERS_CUES_H
#define ASR_TRANSCRIPT_READERS_CUES_H

#include "base/text/lines.h"

#define CUES_MAX_FILE_BYTES ((size_t)100 * 1000 * 1000)
#define CUES_MAX_COUNT ((size_t)2 * 1000 * 1000)

typedef struct {
    double start, end;           /* as written, so perhaps negative or reversed; NAN if untimed */
    char *text;                  /* UTF-8, with "\n" between its lines until it is cleaned */
    char *speaker, *translation; /* NULL where unknown */
    const char *doubt;           /* a constant: why it should not be trained on, or NULL */
    size_t line;
    int channel;    /* from 1, or 0 for their mix */
    bool is_aside;  /* it may be a heading or a direction, which nobody says */
    bool is_placed; /* settings follow its times */
} Cue;

/* Owns its strings. Start from {0}, and call cues_free even after a failure. */
typedef struct {
    Cue *items;
    size_t count, capacity;
} Cues;

/* Copies the strings. */
bool cues_add(Cues *cues, Cue cue, Error *error);
void cue_free(Cue *cue);
void cues_free(Cues *cues);

/* Refuses a cue of the file at `path` that ends before it starts. */
bool cue_check_order(const Cue *cue, const char *path, Error *error);

/* A text, or a text file, with "\n" after every line and plain spaces for no-break ones. The caller
 * frees it. */
char *cues_clean_text(const char *content, Error *error);
char *cues_load_text(const char *path, Error *error);

/* An untimed cue for each line that is not blank. */
bool cues_read_plain(const char *path, Cues *cues, Error *error);

/* SubRip or WebVTT, whatever the file is called. */
bool cues_read_subtitles(const char *path, Cues *cues, Error *error);

/* Whether those take a trimmed line for a cue's times. A line break or a NUL must follow it. */
bool line_holds_times(TextSpan line);

/* As cues_read_subtitles, from a cleaned text, which is overwritten. */
bool cues_parse_subtitles(char *text, const char *path, Cues *cues, Error *error);

/* Names, or numbers from 1, with commas between them. */
typedef struct {
    const char *text;        /* NULL for the only one there is */
    const char *translation; /* NULL for none */
} TierChoice;

/* The labelled intervals of a Praat TextGrid. If several tiers of text are chosen, their names are
 * the speakers. `texts` stays empty if the translations are all that the file has. */
bool cues_read_textgrid(const char *path, TierChoice choice, Cues *texts, Cues *translations,
                        Error *error);

#endif
