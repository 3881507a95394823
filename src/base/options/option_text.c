#include "base/options/option_text.h"

#include <assert.h>
#include <string.h>

OptionText option_text(const Option *option, const void *values)
{
    assert(option->type != OPTION_TEXT);
    const void *field = (const char *)values + option->offset;
    OptionText out;
    if (option->type == OPTION_SWITCH) {
        snprintf(out.text, sizeof out.text, "%s", *(const bool *)field ? "true" : "false");
    } else if (option->type == OPTION_INT) {
        snprintf(out.text, sizeof out.text, "%d", *(const int *)field);
    } else if (option_is_double(option)) {
        snprintf(out.text, sizeof out.text, "%.15g", *(const double *)field);
    } else {
        const char *choice = option->info.argument;
        for (int i = 0; i < *(const int *)field; i++) choice += strcspn(choice, "|") + 1;
        snprintf(out.text, sizeof out.text, "%.*s", (int)strcspn(choice, "|"), choice);
    }
    return out;
}
