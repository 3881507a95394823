#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text_file.h"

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

bool json_write(const char *path, const json_t *value, Error *error)
{
    char *dump = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    char *text = dump ? text_format(error, "%s\n", dump) : NULL;
    bool ok = text ? file_write(path, text, strlen(text), error) : FAIL_MEMORY(error);
    free(dump);
    free(text);
    return ok;
}
