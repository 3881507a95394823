#include "transcript/formats/format.h"

#include <strings.h>

#include "base/options/suggest.h"

#define FORMAT_ADDRESS(name) &format_##name,
static const Format *const formats[] = {EACH_FORMAT(FORMAT_ADDRESS)};

const Format *format_find(const char *name, Error *error)
{
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (strcasecmp(name, formats[i]->public.name) == 0) return formats[i];
        suggestion_offer(&suggestion, formats[i]->public.name);
    }
    if (suggestion.nearest) {
        error_set(error, ASR_ERROR_USAGE, "'%s' is not a format; did you mean %s?", name,
                  suggestion.nearest);
        return NULL;
    }
    Buffer names = {0};
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        buffer_append_text(&names, !i ? "" : i + 1 < FORMAT_COUNT ? ", " : " and ");
        buffer_append_text(&names, formats[i]->public.name);
    }
    error_set(error, ASR_ERROR_USAGE, "'%s' is not one of %s", name, buffer_text(&names));
    buffer_free(&names);
    return NULL;
}

const Format *format_at(size_t index)
{
    return index < FORMAT_COUNT ? formats[index] : NULL;
}
