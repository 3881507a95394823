/* The parts of a path's spelling. */
#ifndef ASR_BASE_PATH_H
#define ASR_BASE_PATH_H

#include <stddef.h>

/* The part after the last slash. */
const char *path_name(const char *path);

/* The part after the name's last dot, or "". A name's leading dot begins no extension. */
const char *path_extension(const char *path);

/* The length of the path without its extension and that dot. */
size_t path_stem_length(const char *path);

#endif
