/* JSON Lines: one object a line. */
#include <string.h>

#include "base/json.h"
#include "data/manifest/readers.h"

static bool next_content(Lines *lines, TextSpan *line)
{
    while (lines_next_filled(lines, line)) {
        if (!span_starts_with(*line, "#") && !span_starts_with(*line, "//")) return true;
    }
    return false;
}

/* Other JSON counts too, so that it is refused as such. "[music]" and "{ um / uh }" do not. */
bool json_lines_recognise(Lines lines)
{
    TextSpan line;
    for (int seen = 0; seen < 3 && next_content(&lines, &line); seen++) {
        const char *at = line.data + strspn(line.data, "[ \t\r\n");
        if (*at++ != '{') continue;
        at += strspn(at, " \t\r\n");
        if (*at == '"' || *at == '\'') return true;
    }
    return false;
}

/* A string is no longer than its JSON, so it goes back over the line, of which `room` is left. */
static bool store_value(Builder *builder, const json_t *value, TextSpan *room, TextSpan *cell,
                        Error *error)
{
    char number[32] = "";
    if (json_is_integer(value)) {
        snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        snprintf(number, sizeof number, "%.15g", json_real_value(value));
    }
    const char *text = json_is_string(value) ? json_string_value(value) : number;
    if (json_is_array(value) || json_is_object(value)) text = "{...}";
    size_t size = strlen(text);
    if (size >= room->size) {
        *cell = span_trim(builder_join(builder, text, "", error));
        return cell->data != NULL;
    }
    memcpy(room->data, text, size + 1);
    *cell = span_trim((TextSpan){room->data, size});
    *room = (TextSpan){room->data + size + 1, room->size - size - 1};
    return true;
}

/* Lists of words and their times describe the audio, while a pair of numbers may pick some. */
static bool is_long_list(const json_t *value)
{
    return json_is_array(value) &&
           (json_array_size(value) != 2 || json_is_array(json_array_get(value, 0)) ||
            json_is_object(json_array_get(value, 0)));
}

/* As in "segment": {"start": 1, "end": 2}. */
static bool nests_times(const json_t *value)
{
    json_t *object = (json_t *)value;
    bool has[ROLE_COUNT] = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        TimeName name = time_named((TextSpan){(char *)key, strlen(key)});
        has[name.role] |= time_is_known(name) && json_is_number(json_object_iter_value(at));
    }
    return (has[ROLE_START] || has[ROLE_OFFSET]) && (has[ROLE_END] || has[ROLE_DURATION]);
}

static bool take_other_key(Builder *builder, TextSpan key, const json_t *value, TextSpan *room,
                           Row *row, TimeCell *times, Error *error)
{
    TimeName name = time_named(key);
    if (!name.role && nests_times(value)) name.role = ROLE_UNKNOWN;
    row->has_unknown_columns |= !time_is_known(name);
    if (!name.role || (name.role == ROLE_UNKNOWN && is_long_list(value))) return true;
    if (row->time_count == ROW_MAX_TIMES) {
        return FAIL(error, ASR_ERROR_FORMAT, "over the limit of %d keys of times; remove some",
                    ROW_MAX_TIMES);
    }
    TimeCell *cell = &times[row->time_count++];
    *cell = (TimeCell){.name = name, .title = key};
    return store_value(builder, value, room, &cell->text, error);
}

static bool fill_row(Builder *builder, json_t *object, const Lines *lines, TextSpan line, Row *row,
                     TimeCell *times, Error *error)
{
    const ColumnName *names[COLUMN_COUNT] = {0};
    const json_t *values[COLUMN_COUNT] = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        TextSpan title = {(char *)key, strlen(key)};
        const ColumnName *name = column_named(title, builder->needs & NEED_SOURCE);
        if (!name &&
            !take_other_key(builder, title, json_object_iter_value(at), &line, row, times, error)) {
            error_prefix(error, "%s:%zu", lines->path, lines->number);
            return false;
        }
        if (!name) continue;
        if (name == names[name->column]) {
            return FAIL_LINE(error, lines->path, lines->number,
                             "two keys are named '%.40s'; rename one", key);
        }
        if (names[name->column] && names[name->column] < name) continue;
        names[name->column] = name;
        values[name->column] = json_object_iter_value(at);
    }
    for (ManifestColumn column = 0; column < COLUMN_COUNT; column++) {
        const json_t *value = values[column];
        if (!value) continue;
        bool is_plain = json_is_string(value) || json_is_number(value) || json_is_null(value);
        if (!is_plain && column != COLUMN_CHANNEL && column != COLUMN_TRACK &&
            column != COLUMN_SAMPLE_RATE) {
            return FAIL_LINE(error, lines->path, lines->number,
                             "cannot read the %s; make it a string or a number",
                             column_title(column));
        }
        if (!store_value(builder, value, &line, &row->cells[column], error)) return false;
    }
    return true;
}

static json_t *parse_object(const Lines *lines, TextSpan line, Error *error)
{
    json_error_t cause;
    json_t *object = json_loadb(line.data, line.size, JSON_REJECT_DUPLICATES, &cause);
    if (json_is_object(object)) return object;
    line_error(error, lines->path, lines->number,
               "not a JSON object (%s); write one whole {...} on each line",
               object ? "it is a list" : cause.text);
    json_decref(object);
    return NULL;
}

bool json_lines_read(Builder *builder, Lines lines, Error *error)
{
    size_t predicted = 0, unpredicted = 0; /* the latest line of each sort */
    for (TextSpan line; next_content(&lines, &line);) {
        TimeCell times[ROW_MAX_TIMES];
        Row row = {.times = times};
        json_t *object = parse_object(&lines, line, error);
        bool parsed = object && fill_row(builder, object, &lines, line, &row, times, error);
        if (parsed) *(row.cells[COLUMN_PREDICTION].data ? &predicted : &unpredicted) = lines.number;
        bool added = parsed && builder_add(builder, &row, lines.path, lines.number, error);
        json_decref(object);
        /* Falling back on the text would score a reference against itself. */
        if (builder->hypothesis && predicted && unpredicted) {
            return FAIL_LINE(error, lines.path, unpredicted,
                             "no pred_text, though line %zu has one; add it or remove the row",
                             predicted);
        }
        if (!added && !builder_pass_over(builder, error)) return false;
    }
    return true;
}
