#include "store/zip_records.h"

#include <zip.h>

static bool damaged(Error *error)
{
    return FAIL(error, ASR_ERROR_FORMAT, "its zip archive is damaged or cut short");
}

/* libzip does not tell where a record begins, but reading its first byte leads the source there.
 * Returns -1 on failure. */
static int64_t find_start(zip_t *archive, zip_source_t *source, uint64_t index)
{
    char first = 0;
    zip_file_t *record = zip_fopen_index(archive, index, ZIP_FL_COMPRESSED);
    if (!record) return -1;
    int64_t start = zip_fread(record, &first, 1) == 1 ? zip_source_tell(source) - 1 : -1;
    zip_fclose(record);
    return start;
}

static bool visit_all(zip_t *archive, zip_source_t *source, const MappedFile *map,
                      ZipVisitor *visit, void *user, Error *error)
{
    uint64_t count = (uint64_t)zip_get_num_entries(archive, 0);
    if (count > ZIP_MAX_RECORDS)
        return FAIL(error, ASR_ERROR_FORMAT, "more than the limit of %d records", ZIP_MAX_RECORDS);
    for (uint64_t i = 0; i < count; i++) {
        zip_stat_t about;
        if (zip_stat_index(archive, i, ZIP_FL_ENC_RAW, &about) != 0) return damaged(error);
        if (about.comp_method != ZIP_CM_STORE || about.encryption_method != ZIP_EM_NONE) {
            return FAIL(
                error, ASR_ERROR_FORMAT,
                "its record '%.200s' is compressed or encrypted, which torch.save never does",
                about.name);
        }
        uint64_t start = about.size ? (uint64_t)find_start(archive, source, i) : 0;
        if (start > map->size || about.size > map->size - start) return damaged(error);
        if (!visit(user, about.name, map->data + start, about.size, error)) return false;
    }
    return true;
}

bool zip_records_visit(const MappedFile *map, ZipVisitor *visit, void *user, Error *error)
{
    zip_source_t *source = zip_source_buffer_create(map->data, map->size, false, NULL);
    if (!source) return FAIL_MEMORY(error);
    zip_t *archive = zip_open_from_source(source, ZIP_RDONLY, NULL);
    if (!archive) {
        zip_source_free(source);
        return damaged(error);
    }
    bool ok = visit_all(archive, source, map, visit, user, error);
    zip_discard(archive);
    file_release_pages(map);
    return ok;
}
