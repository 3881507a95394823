#include "transcript/formats/format.h"

#include <strings.h>

#include "base/options/suggest.h"

#define FORMAT_ADDRESS(name) &format_##name,
static const Format *const formats[] = {EACH_FORMAT(FORMAT_ADDRESS)};

static const char *separator_before(size_t index, const char *before_last)
{
    return !index ? "" : index + 1 < FORMAT_COUNT ? ", " : before_last;
}

const Format *format_find(const char *name, Error *error)
{
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (strcasecmp(name, formats[i]->name) == 0) return formats[i];
        suggestion_offer(&suggestion, formats[i]->name);
    }
    if (suggestion.nearest) {
        error_set(error, ASR_ERROR_USAGE, "'%s' is not a format; did you mean %s?", name,
                  suggestion.nearest);
        return NULL;
    }
    Buffer names = {0};
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        buffer_printf(&names, "%s%s", separator_before(i, " and "), formats[i]->name);
    error_set(error, ASR_ERROR_USAGE, "'%s' is not one of %s", name, buffer_text(&names));
    buffer_free(&names);
    return NULL;
}

void format_list_extensions(Buffer *list)
{
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        buffer_printf(list, "%s.%s", separator_before(i, " or "), formats[i]->extension);
}
