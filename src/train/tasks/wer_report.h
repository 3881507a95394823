/* What report.html shows of a validation by WER: alignments, and samples of the errors. */
#ifndef ASR_TRAIN_TASKS_WER_REPORT_H
#define ASR_TRAIN_TASKS_WER_REPORT_H

#include "train/tasks/wer.h"

/* Appends nothing for a zeroed result. */
bool wer_report(const WerResult *result, bool final, Buffer *html, Error *error);

#endif
