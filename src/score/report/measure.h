/* Works out the figures of a report. */
#ifndef ASR_SCORE_REPORT_MEASURE_H
#define ASR_SCORE_REPORT_MEASURE_H

#include "score/report/report.h"

/* Fills in the rest of the report, once the systems are paired. */
bool score_measure(ScoreReport *report, Error *error);

#endif
