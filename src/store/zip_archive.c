#include "store/zip_archive.h"

#include <string.h>
#include <zip.h>

enum { FIRST_DOS_DATE = 1 << 5 | 1 }; /* 1 January 1980 */

static bool add_text(zip_t *archive, ZipText text)
{
    zip_source_t *source = zip_source_buffer(archive, text.text, strlen(text.text), 0);
    zip_int64_t index = source ? zip_file_add(archive, text.name, source, 0) : -1;
    if (index < 0) zip_source_free(source);
    return index >= 0 &&
           zip_file_set_dostime(archive, (zip_uint64_t)index, 0, FIRST_DOS_DATE, 0) == 0;
}

static bool fill(zip_source_t *memory, const ZipText *texts, size_t count)
{
    zip_t *archive = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    if (!archive) return false;
    zip_source_keep(memory);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) ok = add_text(archive, texts[i]);
    if (ok && zip_close(archive) == 0) return true;
    zip_discard(archive);
    return false;
}

void zip_append_archive(Buffer *out, const ZipText *texts, size_t count)
{
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_int64_t size = -1;
    if (memory && fill(memory, texts, count) && zip_source_open(memory) == 0) {
        char block[1 << 14];
        while ((size = zip_source_read(memory, block, sizeof block)) > 0)
            buffer_append(out, block, (size_t)size);
        zip_source_close(memory);
    }
    out->failed |= size < 0;
    zip_source_free(memory);
}
