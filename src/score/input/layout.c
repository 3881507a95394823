#include "score/input/layout.h"

#include <string.h>

#include "data/manifest/readers.h"

enum { LINES_TO_SAMPLE = 10 };

static size_t count_cells(TextSpan line, char separator)
{
    size_t count = 0;
    for (; line.data; count++) span_take_cell(&line, separator);
    return count;
}

/* "Send video, audio, text, or both" names columns too, but has no rows under it. */
static bool has_row_below(Lines lines, const TableHeader *header)
{
    TextSpan line;
    while (lines.number < header->line) lines_next(&lines, &line);
    return lines_next_filled(&lines, &line) &&
           count_cells(line, header->separator) >= header->filled;
}

static bool is_header(Lines lines, const TableHeader *header, size_t first_line)
{
    if (!header->has[COLUMN_ID] && !header->has[COLUMN_AUDIO] && !header->has[COLUMN_TEXT])
        return false;
    bool unlike_prose = header->separator == '\t' || !header->has_spaces;
    if (header->known < 2) return unlike_prose && header->line == first_line;
    if (unlike_prose || header->known == header->filled) return true;
    return (header->has[COLUMN_ID] || header->has[COLUMN_AUDIO]) && has_row_below(lines, header);
}

static bool is_row(TextSpan line)
{
    if (count_cells(line, '\t') > 2) return true;
    for (const char *separator = ",;"; *separator; separator++) {
        TextSpan rest = line, key = span_take_cell(&rest, *separator);
        if (rest.data && !span_starts_with(rest, " ") && !span_has_any(key, " \t") &&
            id_looks(key) == LOOKS_ID)
            return true;
    }
    return false;
}

static bool is_rows(Lines lines)
{
    int seen = 0, rows = 0;
    for (TextSpan line; seen < LINES_TO_SAMPLE && lines_next_filled(&lines, &line); seen++)
        rows += is_row(line);
    return 2 * rows > seen;
}

bool table_recognise(Lines lines, bool *is_table, Error *error)
{
    *is_table = json_lines_recognise(lines);
    if (*is_table) return true;
    TableHeader header = table_find_header(lines, false);
    Lines ahead = lines;
    TextSpan first;
    lines_next_filled(&ahead, &first);
    *is_table = is_header(lines, &header, ahead.number);
    if (*is_table) {
        return header.filled >= 2 ||
               FAIL_LINE(error, lines.path, header.line,
                         "cannot tell whether this is a header; say so with --form table, or else "
                         "--form lines");
    }
    return !is_rows(lines) ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: a table with no header; begin with a line that names the columns (id, text), "
                "or name another form with --form",
                lines.path);
}
