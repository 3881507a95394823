/* Printing what came from a file or its name, where a terminal might obey it. */
#ifndef ASR_CLI_CONSOLE_TERMINAL_H
#define ASR_CLI_CONSOLE_TERMINAL_H

#include <stdio.h>

/* Like fputs, with a question mark for each invalid byte, and for each control character other than
 * a tab or a line feed. */
void terminal_put(const char *text, FILE *stream);

#endif
