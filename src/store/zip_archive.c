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

static bool read_member(zip_file_t *member, size_t limit, Buffer *out, Error *error)
{
    char block[1 << 16];
    for (size_t total = 0;;) {
        zip_int64_t size = zip_fread(member, block, sizeof block);
        if (size < 0) return FAIL(error, ASR_ERROR_FORMAT, "%s", zip_file_strerror(member));
        if (!size) return buffer_check(out, error);
        if ((total += (size_t)size) > limit) {
            return FAIL(error, ASR_ERROR_FORMAT, "unpacks to more than the limit of %zu MB",
                        limit / 1000000);
        }
        buffer_append(out, block, (size_t)size);
    }
}

bool zip_read_member(const char *path, const char *name, size_t limit, Buffer *out, Error *error)
{
    int code = 0;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive && (code == ZIP_ER_NOENT || code == ZIP_ER_OPEN))
        return FAIL_ERRNO(error, path, "open");
    if (!archive) return FAIL(error, ASR_ERROR_FORMAT, "%s: not a whole zip archive", path);
    zip_file_t *member = zip_fopen(archive, name, 0);
    bool ok = member ? read_member(member, limit, out, error)
                     : FAIL(error, ASR_ERROR_FORMAT, "%s: %s", name, zip_strerror(archive));
    if (!ok) error_prefix(error, "%s", path);
    if (member) zip_fclose(member);
    zip_discard(archive);
    return ok;
}
