/* Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, and a closed pipe or a limit on file
 * size into a failed write. */
#ifndef ASR_CLI_PROCESS_INTERRUPT_H
#define ASR_CLI_PROCESS_INTERRUPT_H

#include <stdatomic.h>

#include "asr.h"

void interrupt_install(void);
bool interrupt_requested(void);
const atomic_bool *interrupt_flag(void);

/* Passes requests on to the recogniser, until this is called with NULL. While there is none there
 * is no work to save, so a process that does not stop by itself is ended within a second. */
void interrupt_forward(asr_recognizer *recognizer);

/* From now on the process has work to save, and is left to stop by itself. */
void interrupt_wait_for_saving(void);

/* Like report_error, except that whatever fails after a request counts as the interruption. */
int interrupt_report(const asr_error *error);

#endif
