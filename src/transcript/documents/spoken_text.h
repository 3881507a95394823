/* Leaves in cues only what is spoken. docs/prepare.md has the rules. */
#ifndef ASR_PREPARE_SPOKEN_TEXT_H
#define ASR_PREPARE_SPOKEN_TEXT_H

#include "transcript/readers/cues.h"

typedef struct {
    bool is_subtitle;
    bool verbatim; /* notes and speakers' tags are text; markup still is not */
} Cleaning;

/* For all the cues of one file. Makes each text and speaker one trimmed line with single spaces,
 * notes speakers, channels and doubts, and removes the cues that have no word left. */
bool cues_keep_spoken(Cues *cues, Cleaning cleaning, Error *error);

#endif
