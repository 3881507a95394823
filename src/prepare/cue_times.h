/* Fits cues to their recording and to one another, and doubts those that do not fit. */
#ifndef ASR_PREPARE_CUE_TIMES_H
#define ASR_PREPARE_CUE_TIMES_H

#include "transcript/readers/cues.h"

#define LONGEST_ROW_SECONDS 30.0

/* Sorts timed cues, rounds their times to milliseconds, and removes exact repeats. Afterwards those
 * without a doubt lie within the recording, and do not overlap. */
void cues_settle(Cues *cues, double duration);

/* Gives each settled cue the translations that lie within it. Sorts `translations`. */
bool cues_translate(Cues *cues, Cues *translations, Error *error);

/* Doubts a cue that is too short, too long, or has more text than could be said. */
void cue_check_length(Cue *cue, double seconds);

#endif
