/* Tables with a header: TSV and CSV. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text/cell.h"
#include "data/manifest/readers.h"
#include "data/manifest/records.h"

enum { MAX_TITLE_LINES = 50 };

static TableHeader weigh_header(TextSpan line, char separator, bool has_source)
{
    TableHeader header = {.separator = separator, .has_spaces = span_has_any(span_trim(line), " ")};
    bool has_time[ROLE_COUNT] = {0};
    while (line.data) {
        TextSpan cell = span_trim(span_take_cell(&line, separator));
        const ColumnName *name = cell.size ? column_named(cell, has_source) : NULL;
        header.filled += cell.size > 0;
        header.known += name && !header.has[name->column];
        if (name) header.has[name->column] = true;
        TimeName time = name ? (TimeName){0} : time_named(cell);
        if (!time_is_known(time)) continue;
        header.known += !has_time[time.role];
        has_time[time.role] = true;
    }
    return header;
}

TableHeader table_find_header(Lines lines, bool has_source)
{
    TableHeader best = {0};
    TextSpan line;
    for (int seen = 0; seen <= MAX_TITLE_LINES && lines_next_filled(&lines, &line); seen++) {
        for (const char *separator = "\t,;|"; *separator; separator++) {
            TableHeader header = weigh_header(line, *separator, has_source);
            header.line = lines.number;
            /* A title such as "Audio" may name a column too. */
            bool better = header.known > best.known ||
                          (header.known == best.known && header.filled > best.filled);
            if (header.known && better) best = header;
        }
        /* That is no title, and the rows may hold any words. */
        if (best.known >= 2 && (best.separator == '\t' || !best.has_spaces)) break;
    }
    return best;
}

typedef struct {
    Builder *builder;
    Lines top; /* before the title */
    char separator;
    Record header;
    const ColumnName *names[COLUMN_COUNT]; /* NULL for a column that the table lacks */
    size_t places[COLUMN_COUNT];
    TimeCell times[ROW_MAX_TIMES];
    size_t time_places[ROW_MAX_TIMES], time_count;
    bool has_unknown_columns;
    bool last_is_numeric, numeric[RECORD_MAX_CELLS]; /* in the latest full row */
    size_t exact_line, padded_line; /* the latest rows with the header's cells, and with more */
} Table;

static bool check_column(const Table *table, int need, ManifestColumn column, Error *error)
{
    if (!(table->builder->needs & need) || table->names[column]) return true;
    Buffer found = {0};
    for (size_t i = 0; i < table->header.used; i++) {
        buffer_append_text(&found, i ? ", " : "");
        buffer_append(&found, table->header.cells[i].data, table->header.cells[i].size);
    }
    line_error(error, table->top.path, table->header.line,
               "no column is named '%s'; add one, or rename one of: %.300s", column_title(column),
               buffer_text(&found));
    buffer_free(&found);
    return false;
}

/* Sorting a file moves its header down, and the rows above it must not pass for a title. */
static bool check_title(const Table *table, Error *error)
{
    ManifestColumn key = table->names[COLUMN_AUDIO] ? COLUMN_AUDIO : COLUMN_ID;
    Lines lines = table->top;
    for (TextSpan line; table->names[key] && lines.number + 1 < table->header.line;) {
        if (!lines_next(&lines, &line) || span_starts_with(line, "#")) continue;
        size_t count = 0;
        bool has_key = false;
        for (; line.data; count++) {
            TextSpan cell = span_trim(span_take_cell(&line, table->separator));
            if (count != table->places[key] || span_has_any(cell, " ")) continue;
            has_key = id_looks(cell) >= LOOKS_NUMBER;
        }
        if (has_key && count >= table->header.used) {
            return FAIL_LINE(error, lines.path, lines.number,
                             "a row above the header; move the header up from line %zu",
                             table->header.line);
        }
    }
    return true;
}

static bool is_named(const Table *table, ManifestColumn column, const char *name)
{
    return table->names[column] && strcmp(table->names[column]->name, name) == 0;
}

/* Common Voice names its recordings without the folder that they lie in. */
static bool find_clips(Table *table, Error *error)
{
    if (!is_named(table, COLUMN_AUDIO, "path") ||
        !(is_named(table, COLUMN_SPEAKER, "clientid") || is_named(table, COLUMN_TEXT, "sentence")))
        return true;
    const char *clips = builder_join(table->builder, table->builder->folder, "clips/", error).data;
    if (clips && path_is_folder(clips)) table->builder->bare_folder = clips;
    return clips != NULL;
}

static bool take_other_column(Table *table, size_t place, Error *error)
{
    TextSpan title = table->header.cells[place];
    TimeName name = time_named(title);
    table->has_unknown_columns |= !time_is_known(name);
    if (!name.role) return true;
    if (table->time_count == ROW_MAX_TIMES) {
        return FAIL_LINE(error, table->top.path, table->header.line,
                         "over the limit of %d columns of times; remove some", ROW_MAX_TIMES);
    }
    table->time_places[table->time_count] = place;
    table->times[table->time_count++] = (TimeCell){.name = name, .title = title};
    return true;
}

static bool take_header(Table *table, const Record *record, Error *error)
{
    if (record->used > RECORD_MAX_CELLS) {
        return FAIL_LINE(error, table->top.path, record->line,
                         "over the limit of %d columns; remove some", RECORD_MAX_CELLS);
    }
    table->header = *record;
    for (size_t i = 0; i < record->used; i++) {
        const ColumnName *name =
            column_named(record->cells[i], table->builder->needs & NEED_SOURCE);
        if (!name && !take_other_column(table, i, error)) return false;
        if (!name) continue;
        const ColumnName *rival = table->names[name->column];
        if (name == rival) {
            return FAIL_LINE(error, table->top.path, record->line,
                             "two columns are named '%.40s'; rename one",
                             span_text(record->cells[i]));
        }
        if (rival && rival < name) continue;
        table->names[name->column] = name;
        table->places[name->column] = i;
    }
    bool predicted = table->builder->hypothesis && table->names[COLUMN_PREDICTION];
    bool translated = table->builder->reference && table->names[COLUMN_TRANSLATION];
    return check_column(table, NEED_AUDIO, COLUMN_AUDIO, error) &&
           check_column(table, NEED_SOURCE, COLUMN_SOURCE, error) &&
           (predicted || translated || check_column(table, NEED_TEXT, COLUMN_TEXT, error)) &&
           check_title(table, error) && find_clips(table, error);
}

/* As in files that were joined with cat. */
static bool repeats_header(const Table *table, const Record *record)
{
    if (record->used != table->header.used || record->used < 2) return false;
    for (size_t i = 0; i < record->used; i++) {
        if (!span_equals(record->cells[i], table->header.cells[i])) return false;
    }
    return true;
}

static bool is_numeric(TextSpan cell)
{
    for (size_t i = 0; i < cell.size; i++) {
        if ((cell.data[i] < '0' || cell.data[i] > '9') && cell.data[i] != '.') return false;
    }
    return cell.size > 0;
}

static bool lacks(const Table *table, const Record *record, ManifestColumn column)
{
    return table->names[column] && table->places[column] >= record->count;
}

/* Editors drop the tabs before empty last cells, so a row may stop early. These are the signs that
 * it lost a separator or a cell in the middle instead, or is a stray word. */
static bool is_misaligned(const Table *table, const Record *record)
{
    size_t last = record->count - 1;
    TextSpan cell = record->cells[last];
    if (lacks(table, record, COLUMN_ID) || lacks(table, record, COLUMN_AUDIO)) return true;
    if (lacks(table, record, COLUMN_TEXT) && !id_names_recording(cell)) {
        if (span_has_any(cell, " \t,;") || (!last && id_looks(cell) == LOOKS_WORD)) return true;
    }
    return is_numeric(cell) && table->last_is_numeric && !table->numeric[last];
}

static bool fail_ragged(const Table *table, size_t line, bool too_many, Error *error)
{
    bool tabs = table->separator == '\t';
    const char *remedy = !too_many ? "put a separator between cells, empty ones too"
                         : tabs    ? "remove the tabs inside cells"
                                   : "put double quotes round a cell that holds the separator";
    return FAIL_LINE(error, table->top.path, line, "%s cells than the header's %zu; %s",
                     too_many ? "more" : "fewer", table->header.used, remedy);
}

static bool check_shape(Table *table, const Record *record, Error *error)
{
    const Record *header = &table->header;
    if (record->count < header->used)
        return !is_misaligned(table, record) || fail_ragged(table, record->line, false, error);
    if (record->used > header->used && record->count != header->count)
        return fail_ragged(table, record->line, true, error);
    /* A comma in the text pushes an empty last cell beyond the header, in that row alone. */
    bool padded = table->separator != '\t' && record->count > header->count;
    if (padded && table->exact_line) return fail_ragged(table, record->line, true, error);
    *(padded ? &table->padded_line : &table->exact_line) = record->line;
    for (size_t i = 0; i < header->used; i++) table->numeric[i] = is_numeric(record->cells[i]);
    table->last_is_numeric = table->numeric[header->used - 1];
    return true;
}

static bool take_record(void *user, const Record *record, Error *error)
{
    Table *table = user;
    if (!table->header.used) return take_header(table, record, error);
    bool comment = span_starts_with(record->cells[0], "# ") &&
                   (record->used < table->header.used || record->used == 1);
    if (comment || repeats_header(table, record)) return true;
    if (!check_shape(table, record, error)) return builder_pass_over(table->builder, error);
    /* It is too late to leave out the earlier row, which this one shows to be wrong. */
    if (table->padded_line && table->exact_line)
        return fail_ragged(table, table->padded_line, true, error);
    char nothing[1] = "";
    Row row = {.times = table->times,
               .time_count = table->time_count,
               .has_unknown_columns = table->has_unknown_columns};
    for (size_t i = 0; i < table->time_count; i++) {
        size_t place = table->time_places[i];
        table->times[i].text =
            place < record->count ? record->cells[place] : (TextSpan){nothing, 0};
    }
    for (ManifestColumn column = 0; column < COLUMN_COUNT; column++) {
        if (!table->names[column]) continue;
        TextSpan cell = lacks(table, record, column) ? (TextSpan){nothing, 0}
                                                     : record->cells[table->places[column]];
        if (span_starts_with(cell, "'")) cell.size = cell_restore(span_text(cell));
        row.cells[column] = cell;
    }
    return builder_add(table->builder, &row, table->top.path, record->line, error) ||
           builder_pass_over(table->builder, error);
}

bool table_read(Builder *builder, Lines lines, Error *error)
{
    TableHeader header = table_find_header(lines, builder->needs & NEED_SOURCE);
    if (!header.line) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: no header; begin with a line that names the columns (id, %stext), with "
                    "tabs or commas between them. For Kaldi data, give the folder",
                    lines.path,
                    builder->needs & NEED_AUDIO    ? "audio, "
                    : builder->needs & NEED_SOURCE ? "source, "
                                                   : "");
    }
    Table *table = allocate(1, sizeof *table, error);
    if (!table) return false;
    table->builder = builder;
    table->top = lines;
    table->separator = header.separator;
    builder->decimal_commas = header.separator == ';';
    for (TextSpan title; lines.number + 1 < header.line;) lines_next(&lines, &title);

    /* Quotes in a TSV are text, unless it was written with quotes round everything. */
    Lines ahead = lines;
    TextSpan names = {0};
    lines_next_filled(&ahead, &names);
    bool quoted =
        header.separator == ',' || header.separator == ';' || span_starts_with(names, "\"");
    bool ok = records_read(lines, header.separator, quoted, take_record, table, error);
    free(table);
    return ok;
}
