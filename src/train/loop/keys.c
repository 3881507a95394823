#include "train/loop/keys.h"

#include <stdlib.h>
#include <string.h>

#include "base/options/option_text.h"

enum { HELP_COLUMN = 32 };

static bool apply_override(const OptionTable *keys, void *config, const char *word, Error *error)
{
    const char *equals = strchr(word, '=');
    if (!equals || equals == word) {
        return FAIL(error, ASR_ERROR_USAGE, "%s: expected KEY=VALUE, with no spaces", word);
    }
    char *key = text_format(error, "%.*s", (int)(equals - word), word);
    bool ok = key && options_set(keys, config, key, equals + 1, error);
    free(key);
    return ok;
}

bool config_override(const OptionTable *keys, void *config, char *const *overrides, int count,
                     Error *error)
{
    for (int i = 0; i < count; i++) {
        if (!apply_override(keys, config, overrides[i], error)) return false;
    }
    return true;
}

void config_describe(const OptionTable *keys, const void *config, Buffer *out)
{
    for (const Option *key = keys->options; key < keys->options + keys->count; key++) {
        char setting[128];
        snprintf(setting, sizeof setting, "%s = %s", key->info.name, option_text(key, config).text);
        buffer_printf(out, "%-*s # %s", HELP_COLUMN, setting, key->info.help);
        if (key->type == OPTION_CHOICE) buffer_printf(out, ": %s", key->info.argument);
        buffer_append_text(out, "\n");
    }
}
