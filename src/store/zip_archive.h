/* Writes a zip archive of texts in memory. */
#ifndef ASR_STORE_ZIP_ARCHIVE_H
#define ASR_STORE_ZIP_ARCHIVE_H

#include "base/buffer.h"

typedef struct {
    const char *name, *text;
} ZipText;

/* The same texts always give the same bytes. It can fail only for lack of memory, as any append. */
void zip_append_archive(Buffer *out, const ZipText *texts, size_t count);

#endif
