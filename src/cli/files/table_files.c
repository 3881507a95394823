#include "cli/files/table_files.h"

#include <stdlib.h>

#include "cli/files/output.h"
#include "cli/files/targets.h"

bool table_files_open(TableFiles *files, const char *manifest, const char *folder, Error *error)
{
    files->manifest = manifest;
    files->doubtful =
        text_format(error, "%.*s.doubtful.tsv", (int)path_stem_length(manifest), manifest);
    if (!files->doubtful || !output_probe_file(manifest, error) ||
        !replace_check(files->doubtful, error))
        return false;
    files->route = tables_route(manifest, folder, error);
    return files->route != NULL;
}

bool table_files_spare(const TableFiles *files, const Pairs *pairs, Error *error)
{
    Targets targets = {0};
    bool ok = targets_add(&targets, files->manifest, error) &&
              targets_add(&targets, files->doubtful, error);
    for (size_t i = 0; ok && i < pairs->count; i++) {
        ok = targets_spare(&targets, pairs->items[i].audio, error) &&
             targets_spare(&targets, pairs->items[i].text, error);
    }
    file_set_free(&targets);
    return ok;
}

static bool write_table(TableFiles *files, const Recording *recordings, size_t count, bool doubtful,
                        Error *error)
{
    Buffer text = {0};
    Output output = {0};
    bool ok = tables_format(recordings, count, files->route, doubtful, &text, error) &&
              output_open(&output, doubtful ? files->doubtful : files->manifest, error);
    output.how = files->how;
    /* The list goes with the manifest, whichever name that gets. */
    if (doubtful && tables_total(recordings, count).rows) output.how.provenance.failures = 0;
    ok = ok && output_write(&output, &text, error) &&
         output_close(&output, !files->is_partial, error);
    files->is_partial = output.is_partial;
    output_free(&output);
    buffer_free(&text);
    return ok;
}

bool table_files_write(TableFiles *files, const Recording *recordings, size_t count, Error *error)
{
    Totals totals = tables_total(recordings, count);
    if (totals.rows && !write_table(files, recordings, count, false, error)) return false;
    if (totals.doubtful_rows) return write_table(files, recordings, count, true, error);
    return !totals.rows || files->is_partial ||
           replace_remove(files->doubtful, files->how.force, error);
}

void table_files_free(TableFiles *files)
{
    free(files->doubtful);
    free(files->route);
}
