/* What the tests of the commands share. The random checkpoint gives gibberish, but quickly and
 * always the same, so a transcript is checked against that of the same audio given alone. */
#ifndef ASR_TESTS_CLI_COMMAND_TEST_H
#define ASR_TESTS_CLI_COMMAND_TEST_H

#include "tests/support/testing.h"

#include "base/file.h"

#define ASR "\"$ASR_PROGRAM\" "
#define TRANSCRIBE ASR "transcribe -m model --beam 1 --no-fallback --no-vad -t 1 "

/* The model named here does not exist, so any attempt to load it shows. */
#define TRANSCRIBE_WITHOUT_MODEL ASR "transcribe -m ./absent "

#define SPEECH "/usr/share/pocketsphinx/test/data/"

static inline Run with_status(int status, Run run)
{
    if (run.status != status) fail_msg("status %d, not %d: %s", run.status, status, run.err);
    return run;
}

#define SUCCEED(...) with_status(0, run_shell(__VA_ARGS__))

/* A JSON transcript up to its last field, which names the model. */
static inline const char *before_model(Run run)
{
    char *field = strstr(run.out, ",\"model\":");
    assert_non_null(field);
    *field = '\0';
    return run.out;
}

static inline const char *scratch_content(const char *name)
{
    return read_text(scratch_path(name));
}

/* Every file under a scratch folder, hidden ones too, each followed by a space. */
static inline const char *files_in(const char *folder)
{
    return SUCCEED("cd %s && find . ! -type d -printf '%%P\\n' | LC_ALL=C sort | tr '\\n' ' '",
                   folder)
        .out;
}

/* Makes `model`, one.wav and two.wav in the scratch folder, and one.txt and two.txt from them.
 * The gibberish hardly depends on the sound, so it is their count of windows that tells them apart.
 */
static inline int prepare_scratch(void **state)
{
    (void)state;
    char *model = realpath("tests/fixtures/whisper-random", NULL);
    assert_non_null(model);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    SUCCEED("ln -s '%s' model && cp " SPEECH "cards/001.wav one.wav && "
            "ffmpeg -v error -stream_loop 9 -i " SPEECH "cards/005.wav two.wav",
            model);
    SUCCEED(TRANSCRIBE "one.wav >one.txt && " TRANSCRIBE "two.wav >two.txt");
    assert_string_not_equal(scratch_content("one.txt"), "");
    assert_string_not_equal(scratch_content("one.txt"), scratch_content("two.txt"));
    free(model);
    return 0;
}

#endif
