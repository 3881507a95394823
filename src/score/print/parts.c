#include "score/print/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"

const char *score_rate_name(Unit unit)
{
    return unit == UNIT_WORD ? "WER" : "CER";
}

const char *score_unit_name(Unit unit)
{
    return unit == UNIT_WORD ? "word" : "character";
}

void score_print_name(Buffer *out, const char *name)
{
    for (size_t size = 0; *name; name += size) {
        int32_t code = 0;
        size = utf8_next(name, strnlen(name, 4), &code);
        bool safe = code >= 0 && !utf8_is_control(code);
        buffer_append(out, safe ? name : "?", safe ? size : 1);
    }
}

void score_print_count(Buffer *out, size_t count, const char *noun, const char *after)
{
    buffer_printf(out, "%zu %s%s%s", count, noun, count == 1 ? "" : "s", after);
}

void score_put(JsonPrinter *printer, json_t *object, const char *key, json_t *value)
{
    printer->failed |= json_object_set_new(object, key, value);
}

void score_put_count(JsonPrinter *printer, json_t *object, const char *key, size_t count)
{
    score_put(printer, object, key, json_integer((json_int_t)count));
}

void score_put_errors(JsonPrinter *printer, json_t *object, ErrorCounts counts, Unit unit)
{
    bool is_wer = unit == UNIT_WORD;
    score_put(printer, object, is_wer ? "wer" : "cer", score_two_decimals(errors_rate(counts)));
    score_put_count(printer, object, is_wer ? "words" : "characters", counts.length);
    score_put_count(printer, object, "substitutions", counts.substitutions);
    score_put_count(printer, object, "deletions", counts.deletions);
    score_put_count(printer, object, "insertions", counts.insertions);
}

json_t *score_two_decimals(double value)
{
    if (isnan(value)) return json_null();
    char text[32];
    snprintf(text, sizeof text, "%.2f", value);
    return json_real(strtod(text, NULL));
}

json_t *score_path_value(const char *path)
{
    Buffer text = {0};
    utf8_append_repaired(&text, path, strlen(path));
    json_t *value = text.failed ? NULL : json_string(buffer_text(&text));
    buffer_free(&text);
    return value;
}

bool score_print_object(Buffer *out, const JsonPrinter *printer, json_t *object, Error *error)
{
    char *text =
        printer->failed ? NULL : json_to_text(object, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    json_decref(object);
    if (!text) return FAIL_MEMORY(error);
    buffer_printf(out, "%s\n", text);
    free(text);
    return true;
}
