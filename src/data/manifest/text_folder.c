/* A tree of .txt files, each of which is one utterance. */
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/manifest/readers.h"

#define EXTENSION ".txt"

static bool is_text_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, EXTENSION) == 0;
}

/* Its lines as one, which the manifest owns. `data` is NULL on failure. */
static TextSpan read_joined(Builder *builder, const char *path, Error *error)
{
    Lines lines;
    char *content = lines_load(path, &lines, error);
    if (!content) return (TextSpan){0};
    Buffer text = {0};
    for (TextSpan line; lines_next_filled(&lines, &line);) {
        if (text.size) buffer_append_text(&text, " ");
        buffer_append(&text, line.data, line.size);
    }
    TextSpan joined = {0};
    if (buffer_check(&text, error)) joined = builder_join(builder, buffer_text(&text), "", error);
    buffer_free(&text);
    free(content);
    return joined;
}

static bool add_file(Builder *builder, const char *root, const char *path, Error *error)
{
    const char *relative = path + strlen(root);
    TextSpan text = read_joined(builder, path, error);
    if (!text.data) return false;
    TextSpan file = builder_join(builder, path, "", error);
    TextSpan id = builder_join(builder, relative + strspn(relative, "/"), "", error);
    if (!file.data || !id.data) return false;
    id.size -= strlen(EXTENSION);
    Row row = {.cells = {[COLUMN_ID] = id, [COLUMN_TEXT] = text}};
    return builder_add(builder, &row, file.data, 1, error);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool text_folder_read(Builder *builder, const char *path, Error *error)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_names);
    if (!tree) return FAIL_ERRNO(error, path, "list the folder");
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(tree));) {
        int kind = entry->fts_info;
        if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
            fts_set(tree, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            errno = entry->fts_errno;
            ok = FAIL_ERRNO(error, entry->fts_path, "read");
        } else if ((kind == FTS_F || kind == FTS_SLNONE) && is_text_name(entry->fts_name)) {
            ok = add_file(builder, path, entry->fts_path, error);
        }
    }
    fts_close(tree);
    return ok && (builder->manifest.count ||
                  FAIL(error, ASR_ERROR_FORMAT,
                       "%s: holds neither " EXTENSION " files nor Kaldi's file 'text'; name a "
                       "folder that does, or a file",
                       path));
}
