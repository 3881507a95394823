/* JSON Lines: one object a line. */
#include <string.h>

#include "base/json.h"
#include "data/readers.h"

static bool next_content(Lines *lines, Span *line)
{
    while (lines_next_filled(lines, line)) {
        if (!span_starts_with(*line, "#") && !span_starts_with(*line, "//")) return true;
    }
    return false;
}

/* Other JSON counts too, so that it is refused as such. "[music]" and "{ um / uh }" do not. */
bool json_lines_recognise(Lines lines)
{
    Span line;
    for (int seen = 0; seen < 3 && next_content(&lines, &line); seen++) {
        const char *at = line.data + strspn(line.data, "[ \t\r\n");
        if (*at++ != '{') continue;
        at += strspn(at, " \t\r\n");
        if (*at == '"' || *at == '\'') return true;
    }
    return false;
}

/* A string is no longer than its JSON, so it goes back over the line, of which `room` is left. */
static bool store_value(Builder *builder, const json_t *value, Span *room, Span *cell, Error *error)
{
    char number[32] = "";
    if (json_is_integer(value)) {
        snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        snprintf(number, sizeof number, "%.15g", json_real_value(value));
    }
    const char *text = json_is_string(value) ? json_string_value(value) : number;
    size_t size = strlen(text);
    if (size >= room->size) {
        *cell = span_trim(builder_join(builder, text, "", error));
        return cell->data != NULL;
    }
    memcpy(room->data, text, size + 1);
    *cell = span_trim((Span){room->data, size});
    *room = (Span){room->data + size + 1, room->size - size - 1};
    return true;
}

static bool fill_row(Builder *builder, json_t *object, const Lines *lines, Span line, Row *row,
                     Error *error)
{
    const ColumnName *names[COLUMN_COUNT] = {0};
    const json_t *values[COLUMN_COUNT] = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        const ColumnName *name =
            column_named((Span){(char *)key, strlen(key)}, builder->needs & NEED_SOURCE);
        row->has_unknown_columns |= !name;
        if (!name) continue;
        if (name == names[name->column]) {
            return FAIL_LINE(error, lines->path, lines->number,
                             "two keys are named '%.40s'; rename one", key);
        }
        if (names[name->column] && names[name->column] < name) continue;
        names[name->column] = name;
        values[name->column] = json_object_iter_value(at);
    }
    /* Formatting a number is slow, and most files have a duration that nothing uses. */
    if (!values[COLUMN_OFFSET]) values[COLUMN_DURATION] = NULL;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        const json_t *value = values[column];
        if (!value) continue;
        if (!json_is_string(value) && !json_is_number(value) && !json_is_null(value)) {
            return FAIL_LINE(error, lines->path, lines->number,
                             "cannot read the %s; make it a string or a number",
                             column_title(column));
        }
        if (!store_value(builder, value, &line, &row->cells[column], error)) return false;
    }
    return true;
}

static bool parse_row(Builder *builder, const Lines *lines, Span line, Row *row, Error *error)
{
    json_error_t cause;
    json_t *object = json_loadb(line.data, line.size, JSON_REJECT_DUPLICATES, &cause);
    bool ok = json_is_object(object)
                  ? fill_row(builder, object, lines, line, row, error)
                  : FAIL_LINE(error, lines->path, lines->number,
                              "not a JSON object (%s); write one whole {...} on each line",
                              object ? "it is a list" : cause.text);
    json_decref(object);
    return ok;
}

bool json_lines_read(Builder *builder, Lines lines, Error *error)
{
    size_t predicted = 0, unpredicted = 0; /* the latest line of each sort */
    for (Span line; next_content(&lines, &line);) {
        Row row = {0};
        if (!parse_row(builder, &lines, line, &row, error)) {
            if (builder_pass_over(builder, error)) continue;
            return false;
        }
        /* Falling back on the text would score a reference against itself. */
        *(row.cells[COLUMN_PREDICTION].data ? &predicted : &unpredicted) = lines.number;
        if (builder->hypothesis && predicted && unpredicted) {
            return FAIL_LINE(error, lines.path, unpredicted,
                             "no pred_text, though line %zu has one; add it or remove the row",
                             predicted);
        }
        if (!builder_add(builder, &row, lines.path, lines.number, error) &&
            !builder_pass_over(builder, error))
            return false;
    }
    return true;
}
