/* What the reports share. */
#ifndef ASR_SCORE_PRINT_PARTS_H
#define ASR_SCORE_PRINT_PARTS_H

#include "base/buffer.h"
#include "base/json.h"
#include "score/errors.h"

/* "WER" or "CER", and "word" or "character". */
const char *score_rate_name(Unit unit);
const char *score_unit_name(Unit unit);

/* Prints the user's text without the control characters that a terminal would obey. */
void score_print_name(Buffer *out, const char *name);
void score_print_count(Buffer *out, size_t count, const char *noun, const char *after);

/* Jansson's setters take NULL for a value that could not be made and then fail, so `failed` gathers
 * their results and is checked once. */
typedef struct {
    int failed;
} JsonPrinter;

void score_put(JsonPrinter *printer, json_t *object, const char *key, json_t *value);
void score_put_count(JsonPrinter *printer, json_t *object, const char *key, size_t count);
void score_put_errors(JsonPrinter *printer, json_t *object, ErrorCounts counts, Unit unit);

/* Rounded by printf, so that it agrees with the report for people. */
json_t *score_two_decimals(double value);

/* A file's name need not be UTF-8. */
json_t *score_path_value(const char *path);

/* Releases the object. */
bool score_print_object(Buffer *out, const JsonPrinter *printer, json_t *object, Error *error);

#endif
