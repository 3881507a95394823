/* Kaldi data folders, whose files are all lines of "key value". */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/manifest/readers.h"

typedef struct {
    TextSpan key, value;
    size_t line;
    bool used;
} Entry;

typedef struct {
    const char *path; /* NULL for a file that is not there */
    Entry *entries;
    size_t count, capacity;
    IdIndex keys;
    size_t next; /* after the entry last looked up */
} List;

typedef struct {
    List recordings, segments, texts, speakers, languages;
} Folder;

static bool list_parse(const Builder *builder, List *list, Lines lines, Error *error)
{
    list->path = lines.path;
    for (TextSpan line; lines_next_filled(&lines, &line);) {
        TextSpan key = span_take_word(&line);
        size_t earlier = 0;
        if (!array_reserve(&list->entries, &list->capacity, list->count + 1, sizeof(Entry),
                           error) ||
            !id_index_add(&list->keys, key, list->count, &earlier, error))
            return false;
        if (earlier != ID_ABSENT) {
            line_error(error, lines.path, lines.number,
                       "the id '%.200s' is also on line %zu; give each row its own", span_text(key),
                       list->entries[earlier].line);
            if (builder_pass_over(builder, error)) continue;
            return false;
        }
        list->entries[list->count++] = (Entry){key, line, lines.number, false};
    }
    return true;
}

static bool list_read(Builder *builder, const char *folder, const char *name, bool needed,
                      List *list, Error *error)
{
    char *path =
        text_format(error, "%s%s%s", folder, strrchr(folder, '\0')[-1] == '/' ? "" : "/", name);
    if (!path) return false;
    Lines lines;
    bool ok = true;
    if (path_exists(path)) {
        ok = builder_load(builder, path, &lines, error) && list_parse(builder, list, lines, error);
    } else if (needed) {
        ok = FAIL(error, ASR_ERROR_FILE,
                  "%s: not a Kaldi data folder, since it has no file named '%s'; add that, or "
                  "give a manifest file instead",
                  folder, name);
    }
    free(path);
    return ok;
}

/* `data` is NULL if the key is not there. */
static TextSpan list_value(List *list, TextSpan key)
{
    /* The files are usually in one order, which saves a cache miss for each row. */
    size_t at = list->next;
    if (at >= list->count || !span_equals(list->entries[at].key, key))
        at = id_index_find(&list->keys, key);
    if (at >= list->count) return (TextSpan){0};
    list->next = at + 1;
    list->entries[at].used = true;
    return list->entries[at].value;
}

static void list_free(List *list)
{
    free(list->entries);
    id_index_free(&list->keys);
}

static bool check_recordings(const Builder *builder, List *list, Error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        Entry *entry = &list->entries[i];
        const char *path = span_text(entry->value), *cause = NULL;
        if (!entry->value.size) {
            cause = "no audio after the id; add the recording's path";
        } else if (path[0] == '|' || path[entry->value.size - 1] == '|') {
            cause = "a shell pipeline, which is never run; give the recording's path instead";
        } else if (strstr(path, ".ark:")) {
            cause = "a place in a Kaldi archive; give the path of an audio file instead";
        }
        if (!cause) continue;
        line_error(error, list->path, entry->line, "%s", cause);
        if (!builder_pass_over(builder, error)) return false;
        entry->value.size = 0;
    }
    return true;
}

/* Kaldi's own paths start from where its scripts are run, and ours from the manifest. The first
 * relative one shows which this folder means. */
static bool choose_base(Builder *builder, const List *recordings, Error *error)
{
    for (size_t i = 0; i < recordings->count; i++) {
        const char *path = recordings->entries[i].value.data;
        if (path[0] == '/' || !recordings->entries[i].value.size) continue;
        const char *inside = builder_join(builder, builder->folder, path, error).data;
        if (inside && !path_exists(inside) && path_exists(path)) builder->folder = "";
        return inside != NULL;
    }
    return true;
}

static bool fill_segment(Folder *folder, const Entry *segment, Row *row, TimeCell times[2],
                         Error *error)
{
    TextSpan rest = segment->value;
    TextSpan recording = span_take_word(&rest), start = span_take_word(&rest);
    TextSpan end = span_take_word(&rest);
    if (!end.size || rest.size) {
        return FAIL_LINE(error, folder->segments.path, segment->line,
                         "not a segment; write its id, its recording's id, its start and its end");
    }
    row->cells[COLUMN_AUDIO] = list_value(&folder->recordings, recording);
    if (!row->cells[COLUMN_AUDIO].data) {
        return FAIL_LINE(error, folder->segments.path, segment->line,
                         "the recording '%.200s' is not in wav.scp; add it there",
                         span_text(recording));
    }
    if (strtod(span_text(end), NULL) == -1) end.size = 0;
    times[0] = (TimeCell){{.role = ROLE_START}, {"start", strlen("start")}, start};
    times[1] = (TimeCell){{.role = ROLE_END}, {"end", strlen("end")}, end};
    row->times = times;
    row->time_count = 2;
    return true;
}

static bool add_row(Builder *builder, Folder *folder, const List *utterances, const Entry *entry,
                    Error *error)
{
    Row row = {.cells = {
                   [COLUMN_ID] = entry->key,
                   [COLUMN_TEXT] = list_value(&folder->texts, entry->key),
                   [COLUMN_SPEAKER] = list_value(&folder->speakers, entry->key),
                   [COLUMN_LANGUAGE] = list_value(&folder->languages, entry->key),
               }};
    if (utterances == &folder->recordings) {
        if (!entry->value.size) return true; /* check_recordings has reported this very line */
        row.cells[COLUMN_AUDIO] = entry->value;
    }
    TimeCell times[2];
    if (utterances == &folder->segments && !fill_segment(folder, entry, &row, times, error))
        return false;
    if ((builder->needs & NEED_TEXT) && !row.cells[COLUMN_TEXT].data) {
        return FAIL_LINE(error, utterances->path, entry->line,
                         "'%.200s' is not in the file 'text'; add it there or remove it here",
                         span_text(entry->key));
    }
    return builder_add(builder, &row, utterances->path, entry->line, error);
}

static bool add_rows(Builder *builder, Folder *folder, const List *utterances, Error *error)
{
    for (size_t i = 0; i < utterances->count; i++) {
        if (!add_row(builder, folder, utterances, &utterances->entries[i], error) &&
            !builder_pass_over(builder, error))
            return false;
    }
    for (size_t i = 0; (builder->needs & NEED_TEXT) && i < folder->texts.count; i++) {
        const Entry *text = &folder->texts.entries[i];
        if (text->used) continue;
        line_error(error, folder->texts.path, text->line,
                   "'%.200s' is not in %s; add it there or remove it here", span_text(text->key),
                   utterances->path);
        if (!builder_pass_over(builder, error)) return false;
    }
    return true;
}

static bool read_folder(Builder *builder, const char *path, Folder *folder, Error *error)
{
    /* Scoring needs no audio, so it can use a folder of pipelines. */
    bool audio = builder->needs != NEED_TEXT;
    if (audio && !(list_read(builder, path, "wav.scp", true, &folder->recordings, error) &&
                   check_recordings(builder, &folder->recordings, error) &&
                   list_read(builder, path, "segments", false, &folder->segments, error)))
        return false;
    if (!list_read(builder, path, "text", builder->needs & NEED_TEXT, &folder->texts, error) ||
        !list_read(builder, path, "utt2spk", false, &folder->speakers, error) ||
        !list_read(builder, path, "utt2lang", false, &folder->languages, error) ||
        !choose_base(builder, &folder->recordings, error))
        return false;
    const List *utterances = !audio                  ? &folder->texts
                             : folder->segments.path ? &folder->segments
                                                     : &folder->recordings;
    if (!utterances->count)
        return FAIL(error, ASR_ERROR_FORMAT, "%s: the file is empty", utterances->path);
    return add_rows(builder, folder, utterances, error);
}

bool kaldi_read_folder(Builder *builder, const char *path, Error *error)
{
    Folder folder = {0};
    bool ok = read_folder(builder, path, &folder, error);
    list_free(&folder.recordings);
    list_free(&folder.segments);
    list_free(&folder.texts);
    list_free(&folder.speakers);
    list_free(&folder.languages);
    return ok;
}

bool kaldi_read_text(Builder *builder, Lines lines, Error *error)
{
    for (TextSpan line; lines_next_filled(&lines, &line);) {
        TextSpan id = span_take_word(&line);
        Row row = {.cells = {[COLUMN_ID] = id, [COLUMN_TEXT] = line}};
        if (!builder_add(builder, &row, lines.path, lines.number, error)) return false;
    }
    return true;
}
