/* The report of a scorer, for people or for programs. */
#ifndef ASR_SCORE_PRINT_PRINT_H
#define ASR_SCORE_PRINT_PRINT_H

#include "score/speakers/report.h"

/* All append to `out`. */
void score_print_text(Buffer *out, const ScoreReport *report);
bool score_print_json(Buffer *out, const ScoreReport *report, Error *error);
void speaker_print_text(Buffer *out, const SpeakerReport *report);
bool speaker_print_json(Buffer *out, const SpeakerReport *report, Error *error);

#endif
