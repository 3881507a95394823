#include <glob.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/packed_cache.h"
#include "tests/support/testing.h"

enum { KEY = 7 };
static const char content[] = "what packing made of the weights";

static bool is_cached(const char *model, uint64_t key, size_t size)
{
    MappedFile file = {0};
    const void *found = packed_cache_open((PackedSource){model, NULL, key}, size, &file);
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
    packed_cache_save((PackedSource){scratch_path(""), NULL, KEY}, content, sizeof content);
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
    const void *held = packed_cache_open((PackedSource){model, NULL, KEY}, sizeof content, &file);
    packed_cache_save((PackedSource){model, NULL, KEY + 1}, "other", 5);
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
    packed_cache_save((PackedSource){model, NULL, KEY}, content, sizeof content);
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

static void save(const char *folder, const char *base)
{
    PackedSource source = {scratch_path(folder), base ? scratch_path(base) : NULL, KEY};
    packed_cache_save(source, content, sizeof content);
}

static void assert_trimmed_to(const char *count, const char *after)
{
    assert_int_equal(run_shell("%s", after).status, 0);
    packed_cache_trim();
    assert_string_equal(run_shell("ls -A trimmed/asr | wc -l").out, count);
}

TEST(an_entry_goes_when_its_weights_do)
{
    setenv("XDG_CACHE_HOME", scratch_path("trimmed"), 1);
    run_shell("mkdir kept moved linked base lora && touch blob kept/pytorch_model.bin "
              "moved/model.safetensors base/model.safetensors.index.json lora/adapter_model.bin && "
              "ln -s ../blob linked/model.safetensors");
    save("kept", NULL);
    save("moved", NULL);
    save("linked", NULL);
    save("lora", "base");
    assert_trimmed_to("4\n", "true");
    assert_trimmed_to("3\n", "mv moved elsewhere");
    assert_trimmed_to("2\n", "rm blob");
    assert_trimmed_to("1\n", "rm -r base");
    /* One that is cut short, and one with no origin, as version 0.1 wrote them. */
    assert_trimmed_to("1\n",
                      "cd trimmed/asr && head -c 70 *.packed >cut && mv cut ff.packed && "
                      "echo 'asr packed weights; safe to delete' >0123456789abcdef.packed && "
                      "truncate -s 999 0123456789abcdef.packed");
    assert_true(is_cached(scratch_path("kept"), KEY, sizeof content));
    assert_trimmed_to("3\n", "touch trimmed/asr/notes.txt trimmed/asr/mine.packed");
}

TEST(a_temporary_file_goes_when_its_writer_has)
{
    Error error;
    NewFile live;
    setenv("XDG_CACHE_HOME", scratch_path("killed"), 1);
    run_shell("mkdir -p killed/asr");
    pid_t writer = fork();
    if (!writer) {
        new_file_open(&live, scratch_path("killed/asr/0.packed"), &error);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(writer, NULL, 0), writer);
    assert_ok(new_file_open(&live, scratch_path("killed/asr/1.packed"), &error), error);
    run_shell("touch -d '2 hours ago' killed/asr/.asr-1-0.tmp");
    assert_string_equal(run_shell("ls -A killed/asr | wc -l").out, "3\n");
    packed_cache_trim();
    assert_ok(new_file_commit(&live, &error), error);
    assert_string_equal(run_shell("ls -A killed/asr").out, "1.packed\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(content_comes_back_only_for_its_folder_key_and_size),
        cmocka_unit_test(a_new_key_replaces_the_file_under_a_reader),
        cmocka_unit_test(any_changed_byte_or_other_length_is_a_miss),
        cmocka_unit_test(with_nowhere_to_write_nothing_is_cached),
        cmocka_unit_test(an_entry_goes_when_its_weights_do),
        cmocka_unit_test(a_temporary_file_goes_when_its_writer_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
