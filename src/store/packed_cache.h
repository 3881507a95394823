/* Keeps the packed form of a model's weights between runs, in $XDG_CACHE_HOME/asr. The cache is
 * disposable: a file that is missing, stale, damaged or unwritable only costs time. */
#ifndef ASR_STORE_PACKED_CACHE_H
#define ASR_STORE_PACKED_CACHE_H

#include "base/file.h"

/* One file serves each model folder. `key` stands for all that the content depends on.
 * Returns the content, 64-byte aligned and valid until `file` is unmapped, or NULL. */
const void *packed_cache_open(const char *model_folder, uint64_t key, size_t size,
                              MappedFile *file);

void packed_cache_save(const char *model_folder, uint64_t key, const void *content, size_t size);

#endif
