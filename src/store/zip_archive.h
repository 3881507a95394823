/* Zip archives of texts. */
#ifndef ASR_STORE_ZIP_ARCHIVE_H
#define ASR_STORE_ZIP_ARCHIVE_H

#include "base/buffer.h"

typedef struct {
    const char *name, *text;
} ZipText;

/* The same texts always give the same bytes. It can fail only for lack of memory, as any append. */
void zip_append_archive(Buffer *out, const ZipText *texts, size_t count);

/* Appends one file of the archive at `path`, refusing more than `limit` bytes. */
bool zip_read_member(const char *path, const char *name, size_t limit, Buffer *out, Error *error);

#endif
