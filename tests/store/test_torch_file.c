/* The fixtures are from tests/reference/torch_fixture.py. */
#include <unistd.h>

#include "store/checkpoint.h"
#include "store/pickle.h"
#include "tests/support/testing.h"

static const char *const forms[] = {"zip", "protocol5", "legacy", "zip64"};

static Buffer read_form(const char *form)
{
    Error error;
    Buffer bytes = {0};
    char path[64];
    snprintf(path, sizeof path, "tests/store/fixtures/%s.bin", form);
    assert_ok(file_read(path, 1 << 16, &bytes, &error), error);
    return bytes;
}

static const char *copy_form(const char *form, const char *name)
{
    Buffer bytes = read_form(form);
    const char *path = scratch_file(name, bytes.data, bytes.size);
    buffer_free(&bytes);
    return path;
}

static void assert_tensor(const Checkpoint *checkpoint, const char *name, int rank,
                          const int64_t *shape, const float *expected)
{
    Error error;
    float values[140];
    const StoredTensor *tensor = checkpoint_require(checkpoint, name, rank, shape, &error);
    assert_ok(tensor, error);
    for (size_t first = 0; first < 2 && first < tensor->count; first++) {
        assert_true(stored_tensor_read(tensor, first, tensor->count - first, values));
        assert_memory_equal(values, expected + first, (tensor->count - first) * sizeof *values);
    }
}

static void assert_refused(const char *path, const char *cause)
{
    Error error;
    SafetensorsFile file;
    assert_false(checkpoint_open_file(&file, path, &error));
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}

TEST(every_form_gives_the_tensors_that_were_saved)
{
    float whole[140], turned[140];
    for (int i = 0; i < 140; i++) whole[i] = turned[i % 70 * 2 + i / 70] = (float)i;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Error error;
        copy_form(forms[i], "one/pytorch_model.bin");
        Checkpoint *saved = checkpoint_open(scratch_path("one"), &error);
        assert_ok(saved, error);
        assert_tensor(saved, "whole", 1, (int64_t[]){140}, whole);
        assert_tensor(saved, "shared", 1, (int64_t[]){140}, whole);
        assert_tensor(saved, "slice", 1, (int64_t[]){3}, (float[]){5, 6, 7});
        assert_tensor(saved, "turned", 2, (int64_t[]){70, 2}, turned);
        assert_tensor(saved, "stepped", 1, (int64_t[]){3}, (float[]){1, 51, 101});
        assert_tensor(saved, "repeated", 1, (int64_t[]){3}, (float[]){9, 9, 9});
        assert_tensor(saved, "scalar", 0, NULL, (float[]){7});
        assert_tensor(saved, "empty", 1, (int64_t[]){0}, whole);
        assert_tensor(saved, "half", 1, (int64_t[]){2}, (float[]){1, -2.5F});
        assert_tensor(saved, "brain", 1, (int64_t[]){2}, (float[]){3, -0.5F});
        assert_tensor(saved, "parameter", 1, (int64_t[]){1}, (float[]){4});
        assert_tensor(saved, "marked", 1, (int64_t[]){1}, (float[]){6});
        assert_null(checkpoint_require(saved, "counts", 1, (int64_t[]){2}, &error));
        assert_contains(error.message, "pytorch_model.bin: tensor 'counts' is I64");
        checkpoint_close(saved);
    }
}

TEST(shards_read_as_one_model)
{
    Error error;
    copy_form("zip", "parts/a.bin");
    copy_form("legacy", "parts/b.bin");
    scratch_text("parts/pytorch_model.bin.index.json",
                 "{\"weight_map\":{\"slice\":\"a.bin\",\"half\":\"b.bin\"}}");
    Checkpoint *saved = checkpoint_open(scratch_path("parts"), &error);
    assert_ok(saved, error);
    assert_tensor(saved, "slice", 1, (int64_t[]){3}, (float[]){5, 6, 7});
    assert_tensor(saved, "half", 1, (int64_t[]){2}, (float[]){1, -2.5F});
    assert_false(checkpoint_has(saved, "whole"));
    checkpoint_close(saved);
}

TEST(a_file_cut_short_is_refused)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Buffer bytes = read_form(forms[i]);
        const char *path = scratch_file("cut.bin", bytes.data, bytes.size);
        for (off_t size = (off_t)bytes.size - 7; size >= 0; size -= 7) {
            assert_false(truncate(path, size));
            assert_refused(path, size < 32 ? "not a file from torch.save" : "cut short");
        }
        buffer_free(&bytes);
    }
    assert_refused(scratch_text("pointer.bin", "version https://git-lfs.github.com/spec/v1\n"),
                   "git lfs pull");
}

TEST(a_tensor_may_not_leave_its_storage)
{
    Buffer bytes = read_form("zip");
    char *offset = memmem(bytes.data, bytes.size, "QK\5K\3", 5); /* of the slice */
    assert_non_null(offset);
    offset[2] = (char)138;
    assert_refused(scratch_file("far.bin", bytes.data, bytes.size),
                   "tensor 'slice': it reaches beyond its storage");
    buffer_free(&bytes);
}

TEST(a_function_from_elsewhere_is_named_and_refused)
{
    Buffer bytes = read_form("zip");
    char *global = memmem(bytes.data, bytes.size, "collections\nOrderedDict", 23);
    assert_non_null(global);
    for (int i = 0; i < 23; i++) global[i] = "mylib.tools\nrun_on_load"[i];
    assert_refused(scratch_file("code.bin", bytes.data, bytes.size), "mylib.tools.run_on_load");
    buffer_free(&bytes);
}

TEST(deep_nesting_reads_up_to_the_limit_of_opcodes)
{
    static uint8_t bytes[PICKLE_MAX_OPCODES + 1];
    Error error;
    Pickle pickle;
    memset(bytes, 0x85, sizeof bytes); /* wraps what came before in a tuple */
    bytes[0] = 'N';
    bytes[100000] = '.';
    assert_ok(pickle_read(&pickle, bytes, sizeof bytes, &error), error);
    assert_int_equal(pickle.size, 100001);
    pickle_free(&pickle);
    memset(bytes, '(', sizeof bytes);
    assert_false(pickle_read(&pickle, bytes, sizeof bytes, &error));
    assert_contains(error.message, "limit of 1048576 opcodes");
    pickle_free(&pickle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_tensors_that_were_saved),
        cmocka_unit_test(shards_read_as_one_model),
        cmocka_unit_test(a_file_cut_short_is_refused),
        cmocka_unit_test(a_tensor_may_not_leave_its_storage),
        cmocka_unit_test(a_function_from_elsewhere_is_named_and_refused),
        cmocka_unit_test(deep_nesting_reads_up_to_the_limit_of_opcodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
