/* A table of options describes the fields of a struct. It feeds flags, help and the library's
 * setter alike. */
#ifndef ASR_BASE_OPTIONS_OPTIONS_H
#define ASR_BASE_OPTIONS_OPTIONS_H

#include "base/error.h"

typedef enum {
    OPTION_SWITCH, /* bool */
    OPTION_INT,    /* int, from `least` to `most` */
    OPTION_REAL,   /* double, from `least` to `most`; NAN while unset */
    OPTION_TIME,   /* the same in seconds, which may also be written as 1:02.5 */
    OPTION_CHOICE, /* int: the value's place in `info.argument`, which reads "a|b|c" */
    OPTION_TEXT,   /* char *, owned by the struct; NULL while unset */
} OptionType;

typedef struct {
    asr_option_info info;
    OptionType type;
    size_t offset;
    double least, most;
    bool (*check)(const char *text, Error *error); /* optional, for OPTION_TEXT */
} Option;

static inline bool option_is_double(const Option *option)
{
    return option->type == OPTION_REAL || option->type == OPTION_TIME;
}

typedef struct {
    const Option *options;
    size_t count;
    size_t struct_size;
} OptionTable;

/* Fills a struct with the defaults. Call options_free even if it fails; so too for options_copy. */
bool options_init(const OptionTable *table, void *values, Error *error);
bool options_copy(const OptionTable *table, void *copy, const void *values, Error *error);

/* Fails with ASR_ERROR_USAGE and a message that begins with the name, leaving the old value. */
bool options_set(const OptionTable *table, void *values, const char *name, const char *text,
                 Error *error);
void options_free(const OptionTable *table, void *values);

#endif
