/* Compares files of the hub cache with the hub's checksums, and remembers which were found right,
 * so that a start reads none of them twice. */
#ifndef ASR_STORE_HUB_CHECKSUM_H
#define ASR_STORE_HUB_CHECKSUM_H

#include "base/progress.h"

/* Reads the whole file. A tag of 64 digits is a SHA-256, and one of 40 a git object id. */
bool hub_checksum_compare(const char *path, const char *tag, Progress progress, bool *same,
                          Error *error);

/* Whether the file was vouched for under that tag, and has not been written to since. The record
 * is in $XDG_CACHE_HOME/asr, as the hub cache may be read-only, and its loss only costs time. */
bool hub_is_vouched_for(const char *path, const char *tag);
void hub_vouch_for(const char *path, const char *tag);

#endif
