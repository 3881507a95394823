/* The man page and the shells' completions, made from the commands' tables. */
#ifndef ASR_CLI_MANUAL_GENERATE_H
#define ASR_CLI_MANUAL_GENERATE_H

#include "cli/command.h"

/* `commands` ends with NULL. */
typedef void Generator(FILE *out, const Command *const *commands);
Generator generate_man, generate_bash, generate_zsh, generate_fish;

/* Takes the words after --generate, and returns the exit status. */
int generate_run(const Command *const *commands, int count, char **words);

#endif
