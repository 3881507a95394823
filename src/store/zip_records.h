/* Where the records of a zip archive lie, so that those stored whole can be used in place. */
#ifndef ASR_STORE_ZIP_RECORDS_H
#define ASR_STORE_ZIP_RECORDS_H

#include "base/file.h"

enum { ZIP_MAX_RECORDS = 1 << 17 };

/* `bytes` points into the archive. */
typedef bool ZipVisitor(void *user, const char *name, const uint8_t *bytes, size_t size,
                        Error *error);

/* Compressed and encrypted records are refused. */
bool zip_records_visit(const MappedFile *map, ZipVisitor *visit, void *user, Error *error);

#endif
