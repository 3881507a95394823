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

static bool is_subtitles(Lines lines)
{
    TextSpan line;
    for (int seen = 0; seen < LINES_TO_SAMPLE && lines_next_filled(&lines, &line); seen++) {
        if (span_has_any(span_take_word(&line), ":") && span_starts_with(line, "--> ")) return true;
    }
    return false;
}

static bool is_number(TextSpan word)
{
    return word.size && strspn(word.data, "0123456789.") == word.size;
}

/* "recording channel start duration word", and perhaps a confidence. */
static bool is_timed_word(TextSpan line)
{
    span_take_word(&line);
    span_take_word(&line);
    TextSpan start = span_take_word(&line), duration = span_take_word(&line);
    return is_number(start) && is_number(duration) && span_has_any(duration, ".") &&
           span_take_word(&line).size && !span_has_any(line, " \t");
}

static bool is_ctm(Lines lines)
{
    int seen = 0, timed = 0;
    for (TextSpan line; seen < LINES_TO_SAMPLE && lines_next_filled(&lines, &line);) {
        if (span_starts_with(line, ";;")) continue;
        seen++;
        timed += is_timed_word(line);
    }
    return 2 * timed > seen;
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

bool layout_check(Lines lines, bool *is_table, Error *error)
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
    if (is_subtitles(lines)) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: subtitles, whose times would count as words; give the text alone",
                    lines.path);
    }
    if (is_ctm(lines)) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: CTM, whose times would count as words; give the text alone, or score it "
                    "with sclite",
                    lines.path);
    }
    return !is_rows(lines) ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: a table with no header; begin with a line that names the columns (id, text), "
                "or name another form with --form",
                lines.path);
}
