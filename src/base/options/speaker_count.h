/* How many people speak, as the option "speakers" gives it. */
#ifndef ASR_BASE_OPTIONS_SPEAKER_COUNT_H
#define ASR_BASE_OPTIONS_SPEAKER_COUNT_H

#include "base/error.h"

#define SPEAKER_NAME "Speaker %d" /* of one who is not known, from 1 */

enum { MAX_SPEAKERS = 100 };

typedef struct {
    int least, most;
} SpeakerCount;

/* From "auto", "N" or "MIN-MAX". */
bool speaker_count_parse(const char *text, SpeakerCount *count, Error *error);

#endif
