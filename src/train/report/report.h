/* report.html: one page, with no scripts and no other files, on how a run is going. */
#ifndef ASR_TRAIN_REPORT_REPORT_H
#define ASR_TRAIN_REPORT_REPORT_H

#include "base/buffer.h"
#include "train/loop/history.h"
#include "train/loop/run_folder.h"

/* `details` is the task's own HTML, which ends the page. */
bool report_write(const RunFolder *folder, const History *history, int planned_epochs,
                  const char *details, Error *error);

/* For those details: an element around some text, which it escapes. */
void report_append_element(Buffer *html, const char *tag, const char *text);

#endif
