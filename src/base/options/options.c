#include "base/options/options.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/options/suggest.h"
#include "base/text/seconds.h"

static void *field_of(const Option *option, void *values)
{
    return (char *)values + option->offset;
}

/* The place of `text` among "a|b|c", or -1. */
static int find_choice(const char *choices, const char *text)
{
    for (int index = 0;; index++) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncmp(choices, text, length) == 0) return index;
        if (!choices[length]) return -1;
        choices += length + 1;
    }
}

static bool set_number(const Option *option, void *field, const char *text, Error *error)
{
    /* The host program's locale may write a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return FAIL_MEMORY(error);
    char *end = NULL;
    double value = strtod_l(text, &end, plain);
    if (option->type == OPTION_TIME && *end) {
        locale_t host = uselocale(plain);
        bool is_read = seconds_parse((TextSpan){(char *)text, strlen(text)}, false, &value);
        uselocale(host);
        if (is_read) end = strchr(end, '\0');
    }
    freelocale(plain);
    if (option->type == OPTION_TIME && (end == text || *end))
        return FAIL(error, ASR_ERROR_USAGE,
                    "'%s' is not a time; write seconds, or 1:02.5, or 1:02:03", text);
    bool whole = option->type == OPTION_INT;
    if (end == text || *end || !(value >= option->least && value <= option->most) ||
        (whole && value != floor(value))) {
        return FAIL(error, ASR_ERROR_USAGE, "'%s' is not a %s from %.10g to %.10g", text,
                    whole ? "whole number" : "number", option->least, option->most);
    }
    if (whole) {
        *(int *)field = (int)value;
    } else {
        *(double *)field = value;
    }
    return true;
}

static bool set_text(const Option *option, char **field, const char *text, Error *error)
{
    if (option->check && !option->check(text, error)) return false;
    char *copy = text_format(error, "%s", text);
    if (!copy) return false;
    free(*field);
    *field = copy;
    return true;
}

static bool set_option(const Option *option, void *values, const char *text, Error *error)
{
    void *field = field_of(option, values);
    if (option->type == OPTION_TEXT) return set_text(option, field, text, error);
    if (option->type == OPTION_INT || option_is_double(option)) {
        return set_number(option, field, text, error);
    }
    const char *choices = option->type == OPTION_SWITCH ? "false|true" : option->info.argument;
    int index = find_choice(choices, text);
    if (index < 0) return FAIL(error, ASR_ERROR_USAGE, "'%s' is not one of %s", text, choices);
    if (option->type == OPTION_SWITCH) {
        *(bool *)field = index == 1;
    } else {
        *(int *)field = index;
    }
    return true;
}

bool options_init(const OptionTable *table, void *values, Error *error)
{
    memset(values, 0, table->struct_size);
    for (size_t i = 0; i < table->count; i++) {
        const Option *option = &table->options[i];
        if (option_is_double(option)) *(double *)field_of(option, values) = NAN;
        if (option->info.preset && !set_option(option, values, option->info.preset, error)) {
            return false;
        }
    }
    return true;
}

bool options_copy(const OptionTable *table, void *copy, const void *values, Error *error)
{
    memcpy(copy, values, table->struct_size);
    bool ok = true;
    for (size_t i = 0; i < table->count; i++) {
        if (table->options[i].type != OPTION_TEXT) continue;
        char **text = field_of(&table->options[i], copy);
        if (!*text) continue;
        *text = text_format(error, "%s", *text);
        ok = ok && *text;
    }
    return ok;
}

bool options_set(const OptionTable *table, void *values, const char *name, const char *text,
                 Error *error)
{
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < table->count; i++) {
        const Option *option = &table->options[i];
        if (strcmp(option->info.name, name) == 0) {
            if (set_option(option, values, text, error)) return true;
            error_prefix(error, "%s", name);
            return false;
        }
        suggestion_offer(&suggestion, option->info.name);
    }
    if (!suggestion.nearest) return FAIL(error, ASR_ERROR_USAGE, "%s: no such option", name);
    return FAIL(error, ASR_ERROR_USAGE, "%s: no such option; did you mean %s?", name,
                suggestion.nearest);
}

void options_free(const OptionTable *table, void *values)
{
    for (size_t i = 0; i < table->count; i++) {
        if (table->options[i].type != OPTION_TEXT) continue;
        char **text = field_of(&table->options[i], values);
        free(*text);
        *text = NULL;
    }
}
