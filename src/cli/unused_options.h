/* The library's options that a command has no use for, whatever the model. */
#ifndef ASR_CLI_UNUSED_OPTIONS_H
#define ASR_CLI_UNUSED_OPTIONS_H

#include "cli/command.h"

/* Refuses those, and then the options that rule each other out. */
bool unused_options_check(const Command *command, const Arguments *arguments, Error *error);

#endif
