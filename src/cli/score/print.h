/* Prints the report of `asr score`. */
#ifndef ASR_CLI_SCORE_PRINT_H
#define ASR_CLI_SCORE_PRINT_H

#include "score/speakers/report.h"

/* All write to standard output. */
void score_print_text(const ScoreReport *report);
bool score_print_json(const ScoreReport *report, Error *error);
void speaker_print_text(const SpeakerReport *report);
bool speaker_print_json(const SpeakerReport *report, Error *error);

#endif
