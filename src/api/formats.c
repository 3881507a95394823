/* Formats and layouts. */
#include <math.h>
#include <stdlib.h>

#include "api/status.h"
#include "transcript/layout.h"

const asr_format *asr_format_at(size_t index)
{
    const Format *format = format_at(index);
    return format ? &format->public : NULL;
}

asr_status asr_format_find(const char *name, const asr_format **format, asr_error *error)
{
    Error cause;
    const Format *found = format_find(name, &cause);
    *format = found ? &found->public : NULL;
    return api_status(found, &cause, error);
}

const asr_format *asr_format_rows(void)
{
    return &format_row.public;
}

bool asr_format_heeds(const asr_format *format, const char *option)
{
    const Option *found = layout_option(option);
    return found && format_heeds(format_of(format), found);
}

bool asr_format_needs_word_times(const asr_format *format, const asr_layout *layout)
{
    Layout chosen = layout ? *layout : DEFAULT_LAYOUT;
    return format_of(format)->needs_word_times ||
           (format->has_cues && layout_makes_cues(&chosen)) ||
           (chosen.highlight && asr_format_heeds(format, "highlight")) ||
           (chosen.doubtful > 0 && asr_format_heeds(format, "doubtful"));
}

const asr_option_info *asr_layout_option_at(size_t index)
{
    return index < layout_table.count ? &layout_table.options[index].info : NULL;
}

asr_status asr_layout_create(asr_layout **layout, asr_error *error)
{
    Error cause;
    *layout = allocate(1, sizeof **layout, &cause);
    if (*layout) **layout = DEFAULT_LAYOUT;
    return api_status(*layout, &cause, error);
}

asr_status asr_layout_set(asr_layout *layout, const char *name, const char *value, asr_error *error)
{
    Error cause;
    return api_status(layout_set(layout, name, value, &cause), &cause, error);
}

double asr_layout_get(const asr_layout *layout, const char *name)
{
    const Option *option = layout_option(name);
    if (!option) return NAN;
    Layout chosen = layout ? *layout : DEFAULT_LAYOUT;
    const void *field = (const char *)&chosen + option->offset;
    if (option_is_double(option)) return *(const double *)field;
    return option->type == OPTION_SWITCH ? *(const bool *)field : *(const int *)field;
}

void asr_layout_reflow(asr_layout *layout)
{
    layout->reflows = true;
}

bool asr_layout_reflows(const asr_layout *layout)
{
    return layout && layout->reflows;
}

asr_status asr_layout_check(const asr_layout *layout, const asr_format *const *formats,
                            size_t count, asr_error *error)
{
    Error cause;
    return api_status(!layout || layout_check(layout, formats, count, &cause), &cause, error);
}

void asr_layout_free(asr_layout *layout)
{
    free(layout);
}
