/* The command line's options for a Layout, which the page offers for its exports too. */
#ifndef ASR_SERVER_LAYOUT_RULES_H
#define ASR_SERVER_LAYOUT_RULES_H

#include "base/options/options.h"
#include "transcript/formats/format.h"
#include "transcript/layout.h"

typedef struct {
    OptionTable table; /* none of them a text */
    bool (*heeds)(const Format *format, const Option *option);
    bool (*check)(const Layout *layout, const Format *const *formats, size_t count, Error *error);
} LayoutRules;

#endif
