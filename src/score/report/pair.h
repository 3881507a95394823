/* Finds each reference's hypothesis. */
#ifndef ASR_SCORE_REPORT_PAIR_H
#define ASR_SCORE_REPORT_PAIR_H

#include "score/report/report.h"

/* Fills in the system's rows and what is missing or extra. */
bool score_pair(const ScoreReport *report, const Manifest *hypotheses, TranscriptForm form,
                ScoredSystem *system, Error *error);

#endif
