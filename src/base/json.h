/* JSON, on Jansson, which refuses invalid UTF-8 and nesting beyond 2,048 levels. */
#ifndef ASR_BASE_JSON_H
#define ASR_BASE_JSON_H

#include <jansson.h>

#include "base/error.h"

#define JSON_MAX_BYTES ((size_t)100 * 1000 * 1000)

/* Parses an object with no duplicate keys. Errors begin with `name`. Release it with json_decref.
 */
json_t *json_parse_object(const char *text, size_t size, const char *name, Error *error);

/* The same for a text file of at most JSON_MAX_BYTES. */
json_t *json_read_object(const char *path, Error *error);

/* As json_dumps, which leaves DEL and the C1 controls for a terminal to obey; this escapes them. */
char *json_to_text(const json_t *value, size_t flags);

/* The same for FOLDER/NAME. If there is none, it succeeds and `*object` is NULL. */
bool json_read_optional(const char *folder, const char *name, json_t **object, Error *error);

/* Replaces a file with an indented value. A NULL one counts as lack of memory. */
bool json_write(const char *path, const json_t *value, Error *error);

static inline bool json_in_range(const json_t *value, json_int_t least, json_int_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= most;
}

#endif
