#include <stdlib.h>

#include "api/status.h"
#include "base/buffer.h"
#include "decode/settings.h"
#include "text/languages.h"

const char *asr_version(void)
{
    return ASR_VERSION;
}

const asr_option_info *asr_option_at(size_t index)
{
    return index < settings_table.count ? &settings_table.options[index].info : NULL;
}

const asr_language *asr_language_at(size_t index)
{
    return language_at(index);
}

asr_status asr_options_copy(const asr_options *options, asr_options **copy, asr_error *error)
{
    Error cause;
    *copy = allocate(1, sizeof **copy, &cause);
    bool ok = *copy && (options ? options_copy(&settings_table, *copy, options, &cause)
                                : options_init(&settings_table, *copy, &cause));
    if (!ok) {
        asr_options_free(*copy);
        *copy = NULL;
    }
    return api_status(ok, &cause, error);
}

asr_status asr_options_create(asr_options **options, asr_error *error)
{
    return asr_options_copy(NULL, options, error);
}

asr_status asr_options_set(asr_options *options, const char *name, const char *value,
                           asr_error *error)
{
    Error cause;
    return api_status(settings_set(options, name, value, &cause), &cause, error);
}

void asr_options_set_reporter(asr_options *options, asr_progress *progress, asr_notify *notify,
                              void *user)
{
    options->reporter = (Reporter){{progress, user}, notify, user};
}

asr_status asr_options_check(const asr_options *options, asr_error *error)
{
    Error cause;
    return api_status(!options || settings_check(options, &cause), &cause, error);
}

void asr_options_free(asr_options *options)
{
    if (options) options_free(&settings_table, options);
    free(options);
}
