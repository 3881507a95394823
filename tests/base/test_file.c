#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/testing.h"

TEST(reading_stops_at_the_limit_and_names_the_cause)
{
    const char *path = scratch_text("five", "12345");
    Error error;
    Buffer out = {0};
    assert_ok(file_read(path, 5, &out, &error), error);
    assert_string_equal(buffer_text(&out), "12345");
    assert_false(file_read(path, 4, &out, &error));
    assert_contains(error.message, "five: larger than the limit of 4 bytes");
    assert_false(file_read(scratch_path("absent"), 5, &out, &error));
    assert_contains(error.message, "absent: cannot open");
    assert_false(file_read(scratch_path(""), 5, &out, &error));
    assert_contains(error.message, "cannot read");
    buffer_free(&out);
}

TEST(only_a_regular_file_is_mapped)
{
    Error error;
    MappedFile file;
    assert_ok(file_map(scratch_text("text", "abc"), &file, &error), error);
    file_release_pages(&file);
    assert_int_equal(file.size, 3);
    assert_memory_equal(file.data, "abc", 3);
    file_unmap(&file);
    assert_ok(file_map(scratch_text("empty", ""), &file, &error), error);
    assert_int_equal(file.size, 0);
    assert_false(mkfifo(scratch_path("pipe"), 0600));
    assert_false(file_map(scratch_path("pipe"), &file, &error));
    assert_contains(error.message, "pipe: not a regular file");
}

static uint64_t identity_of(const char *path)
{
    Error error;
    MappedFile file;
    assert_ok(file_map(path, &file, &error), error);
    uint64_t identity = file.identity;
    file_unmap(&file);
    return identity;
}

/* As when archives with fixed dates are unpacked over one another. */
TEST(a_rewrite_that_keeps_the_size_and_date_changes_the_identity)
{
    const char *path = scratch_text("weights", "old");
    assert_int_equal(run_shell("touch -d 2001-01-01 weights").status, 0);
    uint64_t before = identity_of(path);
    assert_int_equal(identity_of(path), before);
    /* The pause outlasts a tick of the file system's clock. */
    const char *rewrite = "sleep 0.02 && printf new >weights && touch -d 2001-01-01 weights";
    assert_int_equal(run_shell("%s", rewrite).status, 0);
    assert_int_not_equal(identity_of(path), before);
}

TEST(a_target_changes_only_on_a_whole_commit)
{
    const char *path = scratch_text("out/deep/target", "old");
    Error error;
    NewFile file;
    assert_ok(new_file_open(&file, path, &error), error);
    fputs("new", file.stream);
    fflush(file.stream);
    assert_string_equal(read_text(path), "old");
    new_file_discard(&file);

    /* A limit on file sizes stands in for a full disk. */
    static const char large[100000];
    struct rlimit before;
    assert_false(getrlimit(RLIMIT_FSIZE, &before));
    signal(SIGXFSZ, SIG_IGN);
    assert_false(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max}));
    bool written = file_write(path, large, sizeof large, &error);
    assert_false(setrlimit(RLIMIT_FSIZE, &before));
    assert_false(written);
    assert_contains(error.message, "target: cannot write: File too large");
    assert_string_equal(read_text(path), "old");

    assert_ok(file_write(path, "new", 3, &error), error);
    assert_string_equal(read_text(path), "new");
    assert_string_equal(run_shell("ls -A out/deep").out, "target\n");
}

TEST(a_file_in_a_folders_way_is_named)
{
    Error error;
    assert_ok(folder_create(scratch_path("a//b/c"), &error), error);
    assert_true(path_is_folder(scratch_path("a/b/c")));
    scratch_text("a/file", "");
    assert_false(folder_create(scratch_path("a/file/d"), &error));
    assert_contains(error.message, "a/file: cannot create the folder");
}

TEST(a_scratch_file_has_no_name)
{
    Error error;
    assert_ok(folder_create(scratch_path("temporary"), &error), error);
    setenv("TMPDIR", scratch_path("temporary"), 1);
    FILE *stream = file_open_scratch(&error);
    assert_ok(stream, error);
    assert_false(rmdir(scratch_path("temporary")));
    fclose(stream);
    assert_null(file_open_scratch(&error));
    assert_contains(error.message, "temporary: cannot create a temporary file");
    unsetenv("TMPDIR");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_stops_at_the_limit_and_names_the_cause),
        cmocka_unit_test(only_a_regular_file_is_mapped),
        cmocka_unit_test(a_rewrite_that_keeps_the_size_and_date_changes_the_identity),
        cmocka_unit_test(a_target_changes_only_on_a_whole_commit),
        cmocka_unit_test(a_file_in_a_folders_way_is_named),
        cmocka_unit_test(a_scratch_file_has_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
