/* A Praat TextGrid, as its tiers. */
#ifndef ASR_TRANSCRIPT_READERS_TEXTGRID_H
#define ASR_TRANSCRIPT_READERS_TEXTGRID_H

#include "transcript/readers/cues.h"

enum { MAX_TIERS = 1000 };

typedef struct {
    char *name; /* in the file's text */
    bool has_intervals, is_text, is_translation;
    Cues cues; /* the intervals that are not pauses */
} Tier;

typedef struct {
    const char *path;
    double end;
    Tier tiers[MAX_TIERS];
    size_t count;
} Grid;

/* Overwrites `text`, which is as cues_clean_text leaves it, and must outlast the result. */
Grid *grid_parse(char *text, const char *path, Error *error);

/* Accepts NULL. */
void grid_free(Grid *grid);

#endif
