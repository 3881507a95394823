#include "prepare/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/cell.h"
#include "base/text/utf8.h"
#include "text/words.h"

/* With a slash at the end. The caller frees it. */
static char *real_folder(const char *path, Error *error)
{
    char *real = realpath(path, NULL);
    if (!real) error_set_errno(error, path, "open");
    char *folder = real ? text_format(error, "%s%s", real, path_separator(real)) : NULL;
    free(real);
    return folder;
}

static char *route_between(const char *from, const char *to, Error *error)
{
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
        if (from[i] == '/') shared = i + 1;
    }
    Buffer route = {0};
    for (const char *at = from + shared; (at = strchr(at, '/')); at++)
        buffer_append_text(&route, "../");
    buffer_append_text(&route, to + shared);
    return buffer_take(&route, error);
}

char *tables_route(const char *manifest, const char *folder, Error *error)
{
    int length = (int)(path_name(manifest) - manifest);
    char *parent = text_format(error, "%.*s.", length, manifest);
    char *from = parent ? real_folder(parent, error) : NULL;
    char *to = from ? real_folder(folder, error) : NULL;
    char *route = to ? route_between(from, to, error) : NULL;
    free(parent);
    free(from);
    free(to);
    if (!route || (utf8_valid(route, strlen(route)) && !strpbrk(route, "\t\r\n"))) return route;
    error_set(error, ASR_ERROR_FORMAT,
              "%s: a manifest cannot hold a name that has a tab or a line break, or is not UTF-8; "
              "rename it",
              route);
    free(route);
    return NULL;
}

Totals tables_total(const Recording *recordings, size_t count)
{
    Totals totals = {0};
    for (const Recording *recording = recordings; recording < recordings + count; recording++) {
        size_t earlier = totals.rows;
        for (size_t i = 0; i < recording->rows.count; i++) {
            const Cue *row = &recording->rows.items[i];
            totals.has_speaker |= row->speaker != NULL;
            totals.has_channel |= row->channel > 0;
            totals.has_track |= *recording->track != '\0';
            totals.has_language |= recording->language != NULL;
            totals.has_translation |= row->translation != NULL;
            totals.doubtful_rows += row->doubt != NULL;
            if (row->doubt) continue;
            totals.rows++;
            totals.translated_rows += row->translation != NULL;
            totals.seconds += recording_row_seconds(recording, row);
        }
        totals.recordings += totals.rows > earlier;
    }
    return totals;
}

/* "./" keeps a reader from taking the path for a comment, a formula, padding or one of Windows. */
static void append_path(Buffer *out, const char *route, const char *name)
{
    const char *first = *route ? route : name;
    Buffer path = {0};
    if (!(word_character_size(first) || *first == '.') || (!*route && strchr(name, '\\')))
        buffer_append_text(&path, "./");
    buffer_printf(&path, "%s%s", route, name);
    cell_append(out, buffer_text(&path));
    out->failed |= path.failed;
    buffer_free(&path);
}

static void append_cell(Buffer *out, bool has_column, const char *text)
{
    if (!has_column) return;
    buffer_append_text(out, "\t");
    cell_append(out, text ? text : "");
}

static void append_header(Buffer *out, const Totals *totals, bool doubtful)
{
    buffer_append_text(out, "id\taudio\ttext\tstart\tend");
    append_cell(out, totals->has_speaker, "speaker");
    append_cell(out, totals->has_channel, "channel");
    append_cell(out, totals->has_language, "language");
    append_cell(out, totals->has_track, "audio_track");
    append_cell(out, totals->has_translation, "translation");
    append_cell(out, doubtful, "source");
    append_cell(out, doubtful, "reason");
    buffer_append_text(out, "\n");
}

/* The id is the one that a manifest's reader would give the row, and then any channel. */
static void append_row(Buffer *out, const char *route, const Totals *totals,
                       const Recording *recording, const Cue *row)
{
    const Pair *pair = recording->pair;
    bool is_timed = !isnan(row->start);
    char channel[16] = "";
    if (row->channel) snprintf(channel, sizeof channel, "%d", row->channel);
    append_path(out, "", pair->name);
    if (is_timed) buffer_printf(out, "@%.10g-%.10g", row->start, row->end);
    buffer_printf(out, "%s%s\t", row->channel ? "#" : "", channel);
    append_path(out, route, pair->name);
    append_cell(out, true, row->text);
    if (is_timed) {
        buffer_printf(out, "\t%.3f\t%.3f", row->start, row->end);
    } else {
        buffer_append_text(out, "\t\t");
    }
    append_cell(out, totals->has_speaker, row->speaker);
    append_cell(out, totals->has_channel, channel);
    append_cell(out, totals->has_language, recording->language);
    append_cell(out, totals->has_track, recording->track);
    append_cell(out, totals->has_translation, row->translation);
    if (row->doubt) {
        buffer_append_text(out, "\t");
        append_path(out, route, pair->text + (pair->name - pair->audio));
        buffer_printf(out, ":%zu\t%s", row->line, row->doubt);
    }
    buffer_append_text(out, "\n");
}

bool tables_format(const Recording *recordings, size_t count, const char *route, bool doubtful,
                   Buffer *text, Error *error)
{
    Totals totals = tables_total(recordings, count);
    append_header(text, &totals, doubtful);
    for (const Recording *recording = recordings; recording < recordings + count; recording++) {
        for (size_t i = 0; i < recording->rows.count; i++) {
            const Cue *row = &recording->rows.items[i];
            if ((row->doubt != NULL) == doubtful) append_row(text, route, &totals, recording, row);
        }
    }
    return buffer_check(text, error);
}
