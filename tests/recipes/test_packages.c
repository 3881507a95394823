/* make deb and make dist. recipes/packaging/verify.sh installs what they make. */
#include "tests/cli/command_test.h"

#include <unistd.h>

#define TARBALL "asr-" ASR_VERSION ".tar.gz"
#define GIT "git -c user.name=test -c user.email=test@asr.invalid -c commit.gpgsign=false "

static char project[4096];

/* The project may itself be an unpacked tarball, so the tests have a repository of their own. */
static int make_repository(void **state)
{
    (void)state;
    assert_non_null(getcwd(project, sizeof project));
    /* A git hook that runs the tests sets these to its own repository. */
    unsetenv("GIT_DIR");
    unsetenv("GIT_WORK_TREE");
    unsetenv("GIT_INDEX_FILE");
    SUCCEED("mkdir first && tar -C '%s' -c Makefile "
            "src frontend models recipes tests | tar -x -C first && cd first && git init -q && "
            "git add -A && " GIT "commit -qm all",
            project);
    return 0;
}

TEST(the_tarball_holds_the_commit_and_is_the_same_from_any_clone)
{
    SUCCEED("make -s -C first dist DISTDIR=../one && tar -xf one/" TARBALL
            " && diff -r -x .git first asr-" ASR_VERSION);
    Run run = SUCCEED("git clone -q first second && cd second && git config tar.umask 077 && "
                      "git config core.autocrlf true && echo >>src/cli/main.c && touch stray && "
                      "sleep 1 && TZ=Asia/Tokyo make -s dist DISTDIR='../the other'");
    assert_contains(run.err, "Uncommitted changes are left out");
    SUCCEED("cmp one/" TARBALL " 'the other/" TARBALL "'");
}

TEST(a_copy_inside_another_repository_is_not_archived)
{
    Run run = run_shell("cd first && mkdir copy && git archive HEAD | tar -x -C copy && "
                        "make -s -C copy dist DISTDIR=../../none");
    assert_contains(with_status(2, run).err, "is made from a git clone");
    SUCCEED("test ! -e none");
}

TEST(the_debian_package_names_its_needs_and_its_command_runs)
{
    if (run_shell("command -v dpkg-shlibdeps").status) SKIP("dpkg-dev is not installed");
    SUCCEED("umask 077 && DPKG_DEB_COMPRESSOR_TYPE=none make -s -C '%s' deb DISTDIR=\"$PWD/a deb\" "
            "&& mv 'a deb'/asr_" ASR_VERSION "_*.deb asr.deb && dpkg-deb -R asr.deb root",
            project);
    const char *depends = SUCCEED("dpkg-deb -f asr.deb Depends").out;
    assert_contains(depends, "libsndfile1 (>= ");
    assert_contains(depends, "ca-certificates");
    assert_null(strstr(depends, "-dev"));
    assert_string_equal(SUCCEED("dpkg-deb -f asr.deb Recommends").out, "ffmpeg\n");
    assert_string_equal(SUCCEED("dpkg-deb -c asr.deb | cut -d' ' -f1,2 | LC_ALL=C sort -u").out,
                        "-rw-r--r-- root/root\n-rwxr-xr-x root/root\n"
                        "drwxr-xr-x root/root\nlrwxrwxrwx root/root\n");
    SUCCEED("cd root && md5sum -c DEBIAN/md5sums && grep -x includedir=/usr/include "
            "usr/lib/*/pkgconfig/asr.pc && test -f usr/share/zsh/vendor-completions/_asr");
    assert_string_equal(SUCCEED("root/usr/bin/asr --version").out, "asr " ASR_VERSION "\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tarball_holds_the_commit_and_is_the_same_from_any_clone),
        cmocka_unit_test(a_copy_inside_another_repository_is_not_archived),
        cmocka_unit_test(the_debian_package_names_its_needs_and_its_command_runs),
    };
    return cmocka_run_group_tests(tests, make_repository, NULL);
}
