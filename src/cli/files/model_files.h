/* The files of a folder that loading it as a model may read. */
#ifndef ASR_CLI_FILES_MODEL_FILES_H
#define ASR_CLI_FILES_MODEL_FILES_H

#include "data/folders/paths.h"

/* Appends their paths, in the order of their names. A folder that cannot be listed has none. */
bool model_files_list(const char *folder, PathList *files, Error *error);

#endif
