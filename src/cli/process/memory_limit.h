/* What the program as a whole does about a limit on its addresses. */
#ifndef ASR_CLI_PROCESS_MEMORY_LIMIT_H
#define ASR_CLI_PROCESS_MEMORY_LIMIT_H

#include "base/error.h"

/* Keeps the C library from reserving more than it uses. Call it before any thread starts. */
void memory_limit_heed(void);

/* Adds the limit and a remedy to an error that it may have caused. */
void memory_limit_explain(Error *error);

#endif
