/* metrics.tsv: a header, then a row an epoch. */
#ifndef ASR_TRAIN_REPORT_METRICS_H
#define ASR_TRAIN_REPORT_METRICS_H

#include "train/loop/history.h"

/* Makes the file agree with the history. If it only lacks rows they are appended, so that `tail -f`
 * works. */
bool metrics_update(const char *path, const History *history, Error *error);

#endif
