/* The files that a command could replace, so that it can refuse if it also reads one of them. */
#ifndef ASR_CLI_FILES_TARGETS_H
#define ASR_CLI_FILES_TARGETS_H

#include "cli/command.h"
#include "data/folders/paths.h"

/* Start from {0}. */
typedef FileSet Targets;

/* Adds an output and its partial file, if they exist and are not streams. */
bool targets_add(Targets *targets, const char *output, Error *error);

/* These fail with ASR_ERROR_USAGE if an input is among the targets, under any name. */

/* A file, "-", a Kaldi data folder, or NULL. */
bool targets_spare(const Targets *targets, const char *input, Error *error);

/* The files that the library's options name, and those of the model if it is a folder. */
bool targets_spare_options(const Targets *targets, const Arguments *arguments, Error *error);

/* Those of a model that has been opened, which may lie in the hub's cache. */
bool targets_spare_model(const Targets *targets, const asr_model *model, Error *error);

#endif
