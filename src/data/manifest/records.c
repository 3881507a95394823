#include "data/manifest/records.h"

#include <csv.h>
#include <string.h>

static void record_add(Record *record, TextSpan cell)
{
    cell = span_trim(cell);
    if (record->count < RECORD_MAX_CELLS) record->cells[record->count] = cell;
    record->count++;
    if (cell.size) record->used = record->count;
}

static void record_begin(Record *record, size_t line)
{
    record->count = record->used = 0;
    record->line = line;
}

/* A spreadsheet saves the cell say "hi" as "say ""hi""", even between tabs. No real text looks like
 * that, unlike "hi", which stays as it is. */
static TextSpan undo_doubled_quotes(TextSpan cell)
{
    if (cell.size < 4 || cell.data[0] != '"' || cell.data[cell.size - 1] != '"') return cell;
    size_t pairs = 0, size = 0;
    for (size_t i = 1; i < cell.size - 1; i++) {
        if (cell.data[i] != '"') continue;
        if (++i == cell.size - 1 || cell.data[i] != '"') return cell;
        pairs++;
    }
    if (!pairs) return cell;
    for (size_t i = 1; i < cell.size - 1; i++) {
        cell.data[size++] = cell.data[i];
        i += cell.data[i] == '"';
    }
    return (TextSpan){cell.data, size};
}

static bool read_unquoted(Lines lines, char separator, RecordHandler *handle, void *user,
                          Error *error)
{
    Record record;
    for (TextSpan line; lines_next(&lines, &line);) {
        record_begin(&record, lines.number);
        while (line.data)
            record_add(&record, undo_doubled_quotes(span_take_cell(&line, separator)));
        if (record.used && !handle(user, &record, error)) return false;
    }
    return true;
}

typedef struct {
    struct csv_parser parser;
    Record record;
    char *write; /* a cell without its quotes is no longer, so it goes back over what was read */
    bool complete;
} Csv;

static void on_cell(void *bytes, size_t size, void *user)
{
    Csv *csv = user;
    if (size) memcpy(csv->write, bytes, size);
    record_add(&csv->record, (TextSpan){csv->write, size});
    csv->write += size + 1;
}

static void on_record_end(int terminator, void *user)
{
    (void)terminator;
    ((Csv *)user)->complete = true;
}

/* libcsv's lenient mode lets one stray quote swallow rows, and its strict mode refuses 5" in a cell
 * with no quotes round it. So it is lenient for just such a character. */
static bool feed(Csv *csv, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        csv_set_opts(&csv->parser, CSV_STRICT | CSV_REPALL_NL);
        at += csv_parse(&csv->parser, bytes + at, size - at, on_cell, on_record_end, csv);
        if (at == size) break;
        if (csv_error(&csv->parser) != CSV_EPARSE || csv->parser.quoted) return false;
        csv_set_opts(&csv->parser, 0);
        if (csv_parse(&csv->parser, bytes + at, 1, on_cell, on_record_end, csv) != 1) return false;
    }
    return true;
}

static bool read_quoted(Csv *csv, Lines lines, RecordHandler *handle, void *user, Error *error)
{
    const char *first = NULL;
    for (TextSpan line; lines_next(&lines, &line);) {
        if (csv->complete) {
            record_begin(&csv->record, lines.number);
            first = csv->write = line.data;
            csv->complete = false;
        }
        if ((size_t)(line.data - first) + line.size > LINES_MAX_LINE_BYTES) break;
        if (!feed(csv, line.data, line.size) || !feed(csv, "\n", 1)) {
            if (csv_error(&csv->parser) != CSV_EPARSE) return FAIL_MEMORY(error);
            break;
        }
        if (csv->complete && csv->record.used && !handle(user, &csv->record, error)) return false;
    }
    return csv->complete ||
           FAIL_LINE(error, lines.path, csv->record.line,
                     "a quote opens a cell but does not close it; end the cell with \", and write "
                     "\"\" for each quote inside it");
}

bool records_read(Lines lines, char separator, bool quoted, RecordHandler *handle, void *user,
                  Error *error)
{
    if (!quoted) return read_unquoted(lines, separator, handle, user, error);
    Csv csv = {.complete = true};
    csv_init(&csv.parser, 0);
    csv_set_delim(&csv.parser, (unsigned char)separator);
    csv_set_blk_size(&csv.parser, 1 << 18);
    bool ok = read_quoted(&csv, lines, handle, user, error);
    csv_free(&csv.parser);
    return ok;
}
