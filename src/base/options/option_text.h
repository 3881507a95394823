/* An option's value, as options_set would take it. */
#ifndef ASR_BASE_OPTIONS_OPTION_TEXT_H
#define ASR_BASE_OPTIONS_OPTION_TEXT_H

#include "base/options/options.h"

typedef struct {
    char text[48];
} OptionText;

/* Not for OPTION_TEXT. */
OptionText option_text(const Option *option, const void *values);

#endif
