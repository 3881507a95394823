/* report.html: one page, with no scripts and no other files, on how a run is going. */
#ifndef ASR_TRAIN_REPORT_REPORT_H
#define ASR_TRAIN_REPORT_REPORT_H

#include "train/loop/history.h"
#include "train/loop/run_folder.h"
#include "train/tasks/wer.h"

/* `validation` is the latest, or zeroed. */
bool report_write(const RunFolder *folder, const History *history, int planned_epochs,
                  const Validation *validation, Error *error);

#endif
