#include <glob.h>

#include "store/packed_cache.h"
#include "tests/support/testing.h"

enum { KEY = 7 };
static const char content[] = "what packing made of the weights";

static bool is_cached(const char *model, uint64_t key, size_t size)
{
    MappedFile file = {0};
    const void *found = packed_cache_open(model, key, size, &file);
    if (found) {
        assert_int_equal((uintptr_t)found % 64, 0);
        assert_memory_equal(found, content, sizeof content);
    } else {
        assert_null(file.data);
    }
    file_unmap(&file);
    return found;
}

/* Starts a cache in that scratch folder, and returns the folder of the one model in it. */
static const char *start_cache(const char *name)
{
    setenv("XDG_CACHE_HOME", scratch_path(name), 1);
    assert_false(is_cached(scratch_path(""), KEY, sizeof content));
    packed_cache_save(scratch_path(""), KEY, content, sizeof content);
    return scratch_path("");
}

TEST(content_comes_back_only_for_its_folder_key_and_size)
{
    const char *model = start_cache("plain");
    assert_true(is_cached(model, KEY, sizeof content));
    assert_true(is_cached(scratch_path("plain/.."), KEY, sizeof content));
    assert_false(is_cached(scratch_path("plain"), KEY, sizeof content));
    assert_false(is_cached(model, KEY + 1, sizeof content));
    assert_false(is_cached(model, KEY, sizeof content - 1));
}

TEST(a_new_key_replaces_the_file_under_a_reader)
{
    const char *model = start_cache("replaced");
    MappedFile file;
    const void *held = packed_cache_open(model, KEY, sizeof content, &file);
    packed_cache_save(model, KEY + 1, "other", 5);
    assert_memory_equal(held, content, sizeof content);
    file_unmap(&file);
    assert_false(is_cached(model, KEY, sizeof content));
    assert_string_equal(run_shell("ls -A replaced/asr | wc -l").out, "1\n");
}

static void overwrite(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_false(fclose(file));
}

TEST(any_changed_byte_or_other_length_is_a_miss)
{
    const char *model = start_cache("damaged");
    glob_t found;
    assert_false(glob(scratch_path("damaged/asr/*"), 0, NULL, &found));
    const char *path = found.gl_pathv[0];
    Error error;
    Buffer good = {0};
    assert_ok(file_read(path, 1000, &good, &error), error);
    for (size_t i = 0; i < good.size; i++) {
        good.data[i] ^= 1;
        overwrite(path, good.data, good.size);
        assert_false(is_cached(model, KEY, sizeof content));
        good.data[i] ^= 1;
        overwrite(path, good.data, i);
        assert_false(is_cached(model, KEY, sizeof content));
    }
    overwrite(path, good.data, good.size + 1);
    assert_false(is_cached(model, KEY, sizeof content));
    packed_cache_save(model, KEY, content, sizeof content);
    assert_true(is_cached(model, KEY, sizeof content));
    buffer_free(&good);
    globfree(&found);
}

TEST(with_nowhere_to_write_nothing_is_cached)
{
    scratch_text("file", "not a folder");
    assert_false(is_cached(start_cache("file"), KEY, sizeof content));
    assert_string_equal(read_text(scratch_path("file")), "not a folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(content_comes_back_only_for_its_folder_key_and_size),
        cmocka_unit_test(a_new_key_replaces_the_file_under_a_reader),
        cmocka_unit_test(any_changed_byte_or_other_length_is_a_miss),
        cmocka_unit_test(with_nowhere_to_write_nothing_is_cached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
