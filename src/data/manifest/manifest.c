#include "data/manifest/manifest.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/manifest/readers.h"

bool manifest_parse(Builder *builder, Lines lines, Error *error)
{
    Lines ahead = lines;
    TextSpan first;
    if (!lines_next_filled(&ahead, &first))
        return FAIL(error, ASR_ERROR_FORMAT, "%s: the file is empty", lines.path);
    return json_lines_recognise(lines) ? json_lines_read(builder, lines, error)
                                       : table_read(builder, lines, error);
}

bool manifest_read(const char *path, int needs, Manifest *manifest, Error *error)
{
    return manifest_read_good_rows(path, needs, (BadRows){0}, manifest, error);
}

bool manifest_read_good_rows(const char *path, int needs, BadRows bad_rows, Manifest *manifest,
                             Error *error)
{
    Builder builder = {.needs = needs, .bad_rows = bad_rows};
    Lines lines;
    bool folder = path_is_folder(path);
    if (folder && (needs & NEED_SOURCE)) {
        *manifest = (Manifest){0};
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: a folder has no 'source' column; give a table or JSON Lines", path);
    }
    bool ok = folder ? kaldi_read_folder(&builder, path, error)
                     : builder_load(&builder, path, &lines, error) &&
                           manifest_parse(&builder, lines, error);
    return builder_finish(&builder, ok, manifest);
}

void manifest_free(Manifest *manifest)
{
    for (size_t at = 0; at < manifest->blocks.size; at += sizeof(char *)) {
        char *block = NULL;
        memcpy(&block, manifest->blocks.data + at, sizeof block);
        free(block);
    }
    buffer_free(&manifest->blocks);
    free(manifest->rows);
    *manifest = (Manifest){0};
}
