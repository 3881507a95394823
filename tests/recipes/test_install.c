/* These run make, which takes BUILD, CC and CFLAGS from the make that runs the tests. */
#include "tests/cli/command_test.h"

#include <unistd.h>

#include "tests/support/tones.h"

#define STAGED "DESTDIR=\"$PWD/the stage\" PREFIX=/opt/asr"
#define PREFIX "root/opt/asr"
#define COMPILE "${CC:-cc} $CFLAGS -std=c99 -Wall -Wextra -pedantic -Werror "

static char project[4096];

static int install(void **state)
{
    (void)state;
    assert_non_null(getcwd(project, sizeof project));
    SUCCEED("make -C '%s' install " STAGED " && ln -s 'the stage' root", project);
    SUCCEED("cp -r '%s/" TONE_MODEL "' model", project);
    tones_file("one.wav", "bad cab");
    SUCCEED("sed -n '/^```c$/,/^```$/{/```/!p}' " PREFIX "/share/doc/asr/docs/library.md "
            ">example.c");
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    setenv("ASR_MODEL", scratch_path("model"), 1);
    return 0;
}

/* Builds `example` by the manual's own command: the one that ends with `ending`. */
static void build_example(const char *ending, const char *more_sources)
{
    const char *flags = SUCCEED("sed -n 's/^    cc \\(.*%s\\) -o example$/\\1/p' " PREFIX
                                "/share/doc/asr/docs/library.md | tr -d '\\n'",
                                ending)
                            .out;
    assert_contains(flags, "pkg-config");
    SUCCEED("export PKG_CONFIG_SYSROOT_DIR=\"$PWD/root\" PKG_CONFIG_PATH= "
            "PKG_CONFIG_LIBDIR=" PREFIX "/lib/pkgconfig && " COMPILE "%s %s -o example",
            more_sources, flags);
}

static void assert_example_hears(const char *environment)
{
    assert_string_equal(SUCCEED("%s ./example one.wav >heard && cut -b8- heard", environment).out,
                        " bad cab\n");
    assert_contains(with_status(1, run_shell("%s ./example absent.wav", environment)).err,
                    "absent.wav");
}

TEST(the_manuals_example_runs_with_the_shared_library)
{
    build_example("--cflags --libs asr)", "");
    assert_contains(SUCCEED("readelf -d example").out, "[libasr.so.0]");
    assert_example_hears("LD_LIBRARY_PATH=" PREFIX "/lib");
}

TEST(the_manuals_example_runs_with_the_static_library_beside_names_that_we_use)
{
    scratch_text("names.c", "int allocate, buffer_append, error_set, presets;\n");
    build_example("--static --libs asr)", "names.c");
    assert_null(strstr(SUCCEED("readelf -d example").out, "libasr"));
    assert_example_hears("");
}

TEST(the_manual_and_the_guide_work_as_written_under_another_prefix)
{
    SUCCEED(
        "export PREFIX=\"$PWD/own\" && make -C '%s' install PREFIX=\"$PREFIX\" LDCONFIG=true && "
        "cc() { command " COMPILE "\"$@\"; } && docs=own/share/doc/asr/docs && "
        "sed -n '/^```c$/,/^```$/{/```/!p}' $docs/apps.md >subtitle.c && "
        "eval \"$(grep -h -e '^    export' -e '^    cc .* --cflags --libs' $docs/library.md "
        "$docs/apps.md)\"",
        project);
    assert_example_hears("");
    assert_contains(SUCCEED("./subtitle model one.wav one.srt").out, "% bad cab\n");
    assert_contains(scratch_content("one.srt"), "\nbad cab\n");
}

/* It prints where each field of the first release lies, so a field that has moved shows. */
TEST(a_program_built_with_the_first_header_still_runs)
{
    scratch_text(
        "fields.c",
        "#include <asr.h>\n#define AT(type, field) printf(\"%d \", (int)offsetof(asr_##type, "
        "field))\n"
        "int main(void) { AT(error, message); AT(option_info, help); AT(word, probability);\n"
        "AT(alternative, score); AT(segment, text); AT(segment, words); AT(segment, language);\n"
        "return printf(\"%d %d\", (int)sizeof(asr_error), ASR_ERROR_DEVICE) < 0; }\n");
    SUCCEED("ln -s '%s/tests/fixtures/header-0.1.0' old && " COMPILE "-Iold example.c -L" PREFIX
            "/lib -lasr -o example",
            project);
    assert_example_hears("LD_LIBRARY_PATH=" PREFIX "/lib");
    assert_string_equal(SUCCEED(COMPILE "-Iold fields.c -o fields && ./fields").out,
                        SUCCEED(COMPILE "-I" PREFIX "/include fields.c -o fields && ./fields").out);
    /* A declaration that has changed conflicts with the old one. */
    SUCCEED(
        "{ cat " PREFIX
        "/include/asr.h && sed -n '/^ASR_API/{:a;/;/!{N;ba};p}' old/asr.h; } >both.c && " COMPILE
        "-c both.c && for name in $(grep '^ASR_API' old/asr.h | grep -o 'asr_[a-z_]*(' | tr -d "
        "'('); do "
        "nm -D " PREFIX "/lib/libasr.so | grep -qw $name || exit; done");
}

TEST(dnf_is_asked_for_what_the_packages_provide)
{
    SUCCEED("mkdir fedora && ln -s $(which bash env id make sed) fedora && ln -s pkg-config "
            "fedora/cc && "
            "printf '#!/bin/sh\\nexit 1' >fedora/pkg-config && printf '#!/bin/sh\\necho \"dnf "
            "$*\"' >fedora/dnf && "
            "printf '#!/bin/sh\\nexec \"$@\"' >fedora/sudo && chmod +x fedora/pkg-config "
            "fedora/dnf fedora/sudo");
    Run run = run_shell("PATH=\"$PWD/fedora\" '%s/recipes/packages.sh' install build", project);
    assert_contains(with_status(1, run).err, " pkgconfig(opencc) /usr/include/csv.h ");
}

TEST(both_libraries_export_what_the_header_declares_and_nothing_else)
{
    const char *declared = SUCCEED("grep '^ASR_API' " PREFIX "/include/asr.h | "
                                   "grep -o 'asr_[a-z_0-9]*(' | tr -d '(' | sort")
                               .out;
    assert_contains(declared, "asr_version\n");
    assert_string_equal(
        SUCCEED("nm -D --defined-only " PREFIX "/lib/libasr.so | cut -d' ' -f3 | sort").out,
        declared);
    assert_string_equal(
        SUCCEED("nm -g --defined-only " PREFIX "/lib/libasr.a | cut -sd' ' -f3 | sort").out,
        declared);
}

TEST(the_library_has_its_version_and_needs_no_web_server)
{
    assert_string_equal(SUCCEED("cd " PREFIX "/lib && readlink libasr.so libasr.so.0").out,
                        "libasr.so.0\nlibasr.so." ASR_VERSION "\n");
    assert_string_equal(SUCCEED("pkg-config --modversion " PREFIX "/lib/pkgconfig/asr.pc").out,
                        ASR_VERSION "\n");
    Run needs = SUCCEED("cd " PREFIX "/lib && readelf -d libasr.so && cat pkgconfig/asr.pc");
    assert_contains(needs.out, "-lsndfile");
    assert_null(strstr(needs.out, "microhttpd"));
}

TEST(the_installed_command_transcribes_elsewhere)
{
    assert_string_equal(SUCCEED(PREFIX "/bin/asr transcribe one.wav").out, "bad cab\n");
}

TEST(the_man_page_and_completions_are_where_they_are_looked_for)
{
    SUCCEED("cd " PREFIX "/share && ../bin/asr --generate man | cmp - man/man1/asr.1 && "
            "../bin/asr --generate bash | cmp - bash-completion/completions/asr && "
            "../bin/asr --generate zsh | cmp - zsh/site-functions/_asr && "
            "../bin/asr --generate fish | cmp - fish/vendor_completions.d/asr.fish");
}

TEST(uninstall_removes_every_file)
{
    assert_contains(files_in("root"), "bin/asr ");
    SUCCEED("make -C '%s' uninstall " STAGED, project);
    assert_string_equal(files_in("root"), "");
    SUCCEED("test ! -e " PREFIX "/share/doc/asr");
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
        cmocka_unit_test(the_manuals_example_runs_with_the_shared_library),
        cmocka_unit_test(the_manuals_example_runs_with_the_static_library_beside_names_that_we_use),
        cmocka_unit_test(the_manual_and_the_guide_work_as_written_under_another_prefix),
        cmocka_unit_test(a_program_built_with_the_first_header_still_runs),
        cmocka_unit_test(dnf_is_asked_for_what_the_packages_provide),
        cmocka_unit_test(both_libraries_export_what_the_header_declares_and_nothing_else),
        cmocka_unit_test(the_library_has_its_version_and_needs_no_web_server),
        cmocka_unit_test(the_installed_command_transcribes_elsewhere),
        cmocka_unit_test(the_man_page_and_completions_are_where_they_are_looked_for),
        cmocka_unit_test(uninstall_removes_every_file),
        cmocka_unit_test(a_build_without_its_packages_names_them),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
