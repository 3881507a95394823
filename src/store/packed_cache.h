/* Keeps the packed form of a model's weights between runs, in $XDG_CACHE_HOME/asr. The cache is
 * disposable: a file that is missing, stale, damaged or unwritable only costs time. */
#ifndef ASR_STORE_PACKED_CACHE_H
#define ASR_STORE_PACKED_CACHE_H

#include "base/file.h"

typedef struct {
    const char *folder; /* one file serves each model folder */
    const char *base;   /* if that holds an adapter, the folder of its base; else NULL */
    uint64_t key;       /* stands for all that the content depends on */
} PackedSource;

/* Returns the content, 64-byte aligned and valid until `file` is unmapped, or NULL. */
const void *packed_cache_open(PackedSource source, size_t size, MappedFile *file);

void packed_cache_save(PackedSource source, const void *content, size_t size);

/* Removes the files whose weights are gone, and what killed processes left. */
void packed_cache_trim(void);

#endif
