/* These run make, which takes BUILD, CC and CFLAGS from the make that runs the tests. */
#include "tests/support/testing.h"

#include <unistd.h>

#define STAGED "DESTDIR=\"$PWD/the stage\" PREFIX=/opt/asr"
#define PREFIX "\"$PWD/the stage/opt/asr\""

static const char program[] =
    "#include <asr.h>\n"
    "int main(void) {\n"
    "    asr_options *options;\n"
    "    asr_error error;\n"
    "    if (asr_options_create(&options, &error) != ASR_OK) return 1;\n"
    "    if (asr_options_set(options, \"baem\", \"2\", &error) != ASR_ERROR_USAGE) return 1;\n"
    "    asr_options_free(options);\n"
    "    printf(\"%s: %s\\n\", asr_version(), error.message);\n"
    "}\n";

static char project[4096];

static Run succeed(Run run)
{
    if (run.status) fail_msg("status %d: %s%s", run.status, run.out, run.err);
    return run;
}

static int install(void **state)
{
    (void)state;
    assert_non_null(getcwd(project, sizeof project));
    succeed(run_shell("make -C '%s' install " STAGED, project));
    return 0;
}

TEST(a_program_builds_against_the_installed_library)
{
    scratch_text("program.c", program);
    Run run = succeed(run_shell(
        "ln -s 'the stage' root && export PKG_CONFIG_SYSROOT_DIR=\"$PWD/root\" "
        "PKG_CONFIG_LIBDIR=root/opt/asr/lib/pkgconfig && pkg-config --modversion asr && "
        "${CC:-cc} $CFLAGS -std=c99 -Wall -Wextra -pedantic -Werror program.c -o program "
        "$(pkg-config --cflags --libs asr) && LD_LIBRARY_PATH=root/opt/asr/lib ./program"));
    assert_string_equal(run.out, ASR_VERSION "\n" ASR_VERSION
                                             ": baem: no such option; did you mean beam?\n");
    assert_contains(succeed(run_shell("readelf -d program")).out, "[libasr.so.0]");
}

TEST(the_library_exports_what_the_header_declares_and_nothing_else)
{
    const char *declared = succeed(run_shell("grep '^ASR_API' " PREFIX "/include/asr.h | "
                                             "grep -o 'asr_[a-z_]*(' | tr -d '(' | sort"))
                               .out;
    assert_contains(declared, "asr_version\n");
    Run exported =
        run_shell("nm -D --defined-only " PREFIX "/lib/libasr.so | cut -d' ' -f3 | sort");
    assert_string_equal(exported.out, declared);
}

TEST(the_installed_command_transcribes_elsewhere)
{
    Run run = succeed(run_shell(
        "cp -r '%s/tests/fixtures/whisper-random' model && XDG_CACHE_HOME=\"$PWD/cache\" " PREFIX
        "/bin/asr transcribe -m model --beam 1 --no-fallback --no-vad -f json "
        "/usr/share/pocketsphinx/test/data/cards/001.wav",
        project));
    assert_contains(run.out, "\"duration\":1.095}");
}

TEST(uninstall_removes_every_file)
{
    assert_contains(run_shell("find 'the stage' ! -type d").out, "bin/asr");
    succeed(run_shell("make -C '%s' uninstall " STAGED, project));
    assert_string_equal(succeed(run_shell("find 'the stage' ! -type d")).out, "");
}

TEST(a_build_without_its_packages_names_them)
{
    Run run = run_shell(
        "PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=none make -s -C '%s' BUILD=\"$PWD/build\"", project);
    assert_int_not_equal(run.status, 0);
    assert_contains(run.err, "These packages are missing: libsndfile1-dev ");
    assert_null(strstr(run.err, "No such file"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_builds_against_the_installed_library),
        cmocka_unit_test(the_library_exports_what_the_header_declares_and_nothing_else),
        cmocka_unit_test(the_installed_command_transcribes_elsewhere),
        cmocka_unit_test(uninstall_removes_every_file),
        cmocka_unit_test(a_build_without_its_packages_names_them),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
