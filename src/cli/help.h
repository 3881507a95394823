/* A command's --help. */
#ifndef ASR_CLI_HELP_H
#define ASR_CLI_HELP_H

#include "cli/command.h"

void help_print(const Command *command);

#endif
