#include "data/folders/recordings.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/corpus/excerpt.h"
#include "data/folders/walk.h"
#include "transcript/formats/format.h"

enum { NAMES_SHOWN = 3 };

/* A transcript, an unfinished one, or a backup. */
static bool names_output(const char *path)
{
    Error ignored;
    const char *extension = path_extension(path);
    return strcmp(extension, "partial") == 0 || fnmatch("~[0-9]*~", extension, 0) == 0 ||
           format_find(extension, &ignored);
}

/* A damaged recording is kept for its name, so that it is reported. But TypeScript shares two. */
static bool is_recording(const char *path)
{
    const char *extension = path_extension(path);
    bool is_shared = strcasecmp(extension, "ts") == 0 || strcasecmp(extension, "mts") == 0;
    return (path_names_recording(path) && !is_shared) || excerpt_file_is_recording(path);
}

static void note_left_out(Notes notes, const char *root, size_t count, const Buffer *names)
{
    Error note;
    error_set(&note, ASR_OK, "%s: left out %zu file%s: %s%s", root, count,
              count == 1 ? " that is not a recording" : "s that are not recordings",
              buffer_text(names), count > NAMES_SHOWN ? ", ..." : "");
    notes_report(notes, &note);
}

bool recordings_find(const char *root, bool (*is_text)(const char *path), PathList *found,
                     Notes notes, size_t *faults, Error *error)
{
    size_t kept = found->count, left_out = 0, prefix = strlen(root) + strlen(path_separator(root));
    if (!walk_files(root, found, notes, faults, error)) return false;
    Buffer names = {0};
    for (size_t i = kept; i < found->count; i++) {
        char *path = found->items[i];
        bool is_output = names_output(path);
        if ((is_text && is_text(path)) || (!is_output && is_recording(path))) {
            found->items[kept++] = path;
            continue;
        }
        if (!is_output && left_out++ < NAMES_SHOWN)
            buffer_printf(&names, "%s%s", names.size ? ", " : "", path + prefix);
        free(path);
    }
    found->count = kept;
    if (left_out) note_left_out(notes, root, left_out, &names);
    buffer_free(&names);
    return true;
}
