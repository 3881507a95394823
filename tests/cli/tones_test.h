/* What the tests that need true text and times share. */
#ifndef ASR_TESTS_CLI_TONES_TEST_H
#define ASR_TESTS_CLI_TONES_TEST_H

#include "tests/cli/command_test.h"

#include "base/json.h"
#include "tests/support/tones.h"

#define HEAR ASR "transcribe -m tones -t 1 "

/* Makes `tones` and `whisper` in the scratch folder. */
static inline void link_models(void)
{
    char *fixtures = realpath("tests/fixtures", NULL);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    SUCCEED("ln -s '%s/tones-v1' tones && ln -s '%s/whisper-random' whisper", fixtures, fixtures);
    free(fixtures);
}

static inline json_t *parse_output(Run run)
{
    Error error;
    json_t *result = json_parse_object(run.out, strlen(run.out), "output", &error);
    assert_ok(result, error);
    return result;
}

static inline double number_at(const json_t *result, const char *list, size_t index,
                               const char *key)
{
    json_t *value = json_object_get(json_array_get(json_object_get(result, list), index), key);
    assert_true(json_is_number(value));
    return json_number_value(value);
}

#endif
