#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text/text_file.h"
#include "base/text/utf8.h"

json_t *json_parse_object(const char *text, size_t size, const char *name, Error *error)
{
    json_error_t cause;
    json_t *value = json_loadb(text, size, JSON_REJECT_DUPLICATES, &cause);
    if (json_is_object(value)) return value;
    if (value) {
        error_set(error, ASR_ERROR_FORMAT, "%s: not a JSON object", name);
    } else {
        error_set(error, ASR_ERROR_FORMAT, "%s: invalid JSON at line %d: %s", name, cause.line,
                  cause.text);
    }
    json_decref(value);
    return NULL;
}

json_t *json_read_object(const char *path, Error *error)
{
    Buffer content = {0};
    json_t *value = text_file_read(path, JSON_MAX_BYTES, &content, error)
                        ? json_parse_object(content.data, content.size, path, error)
                        : NULL;
    buffer_free(&content);
    return value;
}

char *json_to_text(const json_t *value, size_t flags)
{
    char *dump = json_dumps(value, flags);
    if (!dump || !strpbrk(dump, "\x7f\xc2")) return dump;
    Buffer text = {0};
    for (const char *at = dump, *end = strchr(dump, '\0'); at < end;) {
        int32_t code = 0;
        size_t size = utf8_next(at, (size_t)(end - at), &code);
        if (code > ' ' && utf8_is_control(code)) {
            buffer_printf(&text, "\\u%04X", (unsigned)code);
        } else {
            buffer_append(&text, at, size);
        }
        at += size;
    }
    free(dump);
    Error ignored;
    return buffer_take(&text, &ignored);
}

bool json_read_optional(const char *folder, const char *name, json_t **object, Error *error)
{
    *object = NULL;
    if (!folder_holds(folder, name)) return true;
    char *path = text_format(error, "%s/%s", folder, name);
    if (path) *object = json_read_object(path, error);
    free(path);
    return *object;
}

bool json_write(const char *path, const json_t *value, Error *error)
{
    char *dump = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    char *text = dump ? text_format(error, "%s\n", dump) : NULL;
    bool ok = text ? file_write(path, text, strlen(text), error) : FAIL_MEMORY(error);
    free(dump);
    free(text);
    return ok;
}
