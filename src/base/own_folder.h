#ifndef ASR_BASE_OWN_FOLDER_H
#define ASR_BASE_OWN_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Whether `name` exists in the folder of the library or the program that holds this code. If so,
 * `path` is its path. */
bool own_folder_holds(const char *name, char path[PATH_MAX]);

#endif
