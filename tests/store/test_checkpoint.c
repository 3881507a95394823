#include <math.h>
#include <unistd.h>

#include "store/checkpoint.h"
#include "tests/support/testing.h"

#define ENTRY(name, dtype, shape, offsets)                                                         \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"
#define INDEX(map) "{\"weight_map\":{" map "}}"

static const float numbers[] = {1, 2, 3, 4};

static const char *write_tensors(const char *name, const char *header, size_t data_size)
{
    Buffer file = {0};
    uint64_t length = strlen(header);
    buffer_append(&file, &length, sizeof length);
    buffer_append_text(&file, header);
    buffer_append(&file, numbers, data_size);
    const char *path = scratch_file(name, file.data, file.size);
    buffer_free(&file);
    return path;
}

static Checkpoint *open_scratch(const char *folder)
{
    Error error;
    Checkpoint *checkpoint = checkpoint_open(scratch_path(folder), &error);
    assert_ok(checkpoint, error);
    return checkpoint;
}

static void assert_refused(const char *folder, const char *cause)
{
    Error error;
    assert_null(checkpoint_open(scratch_path(folder), &error));
    assert_contains(error.message, scratch_path(folder));
    assert_contains(error.message, cause);
}

static void assert_values(const StoredTensor *tensor, const float *expected, size_t count)
{
    float values[8];
    assert_non_null(tensor);
    assert_int_equal(tensor->count, count);
    assert_true(stored_tensor_read(tensor, 0, count, values));
    assert_memory_equal(values, expected, count * sizeof *values);
}

TEST(a_file_from_the_reference_writer_reads)
{
    Error error;
    SafetensorsFile file;
    assert_ok(safetensors_open(&file, "tests/store/fixtures/mixed.safetensors", &error), error);
    assert_int_equal(file.count, 6);
    assert_values(safetensors_require(&file, "matrix", 2, (int64_t[]){2, 3}, &error),
                  (float[]){0, 0.25F, 0.5F, 0.75F, 1, 1.25F}, 6);
    assert_values(safetensors_require(&file, "half", 1, (int64_t[]){4}, &error),
                  (float[]){1, -2.5F, 65504, 0x1p-24F}, 4);
    assert_values(safetensors_require(&file, "scalar", 0, NULL, &error), (float[]){7}, 1);
    assert_values(safetensors_require(&file, "empty", 2, (int64_t[]){0, 3}, &error), numbers, 0);
    assert_null(safetensors_require(&file, "counts", 1, (int64_t[]){2}, &error));
    assert_contains(error.message, "mixed.safetensors: tensor 'counts' is I64");
    assert_null(safetensors_require(&file, "matrix", 2, (int64_t[]){3, 2}, &error));
    assert_contains(error.message, "'matrix' has shape [2, 3], but the model needs [3, 2]");
    assert_null(safetensors_require(&file, "deep", 2, (int64_t[]){1, 1}, &error));
    assert_contains(error.message, "1, ...]");
    assert_null(safetensors_require(&file, "absent", 0, NULL, &error));
    assert_contains(error.message, "mixed.safetensors: tensor 'absent' is missing");
    safetensors_close(&file);
}

/* The value of a 16-bit float, by the definition in IEEE 754. */
static float value_of(int bits, int fraction_bits)
{
    int top = 0x7fff >> fraction_bits, exponent = bits >> fraction_bits & top;
    int fraction = bits & ((1 << fraction_bits) - 1);
    if (exponent == top) return NAN;
    double size = exponent ? ldexp(fraction + (1 << fraction_bits), exponent - 1) : fraction;
    return (float)ldexp(bits & 0x8000 ? -size : size, 1 - top / 2 - fraction_bits);
}

TEST(every_16_bit_value_converts_exactly_from_an_odd_address)
{
    enum { ALL = 1 << 16 };
    static uint8_t bytes[1 + 2 * ALL];
    static float together[ALL];
    for (int i = 0; i < ALL; i++) memcpy(bytes + 1 + 2 * i, &(uint16_t){(uint16_t)i}, 2);
    for (int brain = 0; brain < 2; brain++) {
        StoredTensor tensor = {
            .type = brain ? ELEMENT_BF16 : ELEMENT_F16, .count = ALL, .data = bytes + 1};
        assert_false(stored_tensor_read(&tensor, 0, ALL, together));
        for (int i = 0; i < ALL; i++) {
            float expected = value_of(i, brain ? 7 : 10), alone = 0;
            assert_int_equal(stored_tensor_read(&tensor, (size_t)i, 1, &alone), !isnan(expected));
            if (isnan(expected)) continue;
            assert_memory_equal(&alone, &expected, sizeof alone);
            assert_memory_equal(&together[i], &expected, sizeof alone);
        }
    }
}

TEST(a_bad_value_is_seen_anywhere_in_the_range_and_nowhere_else)
{
    enum { COUNT = 200, FIRST = 3, WANTED = 150 };
    for (int bad = 0; bad < COUNT; bad++) {
        float in[COUNT], out[WANTED];
        for (int i = 0; i < COUNT; i++) in[i] = (float)i;
        in[bad] = bad % 2 ? NAN : -INFINITY;
        StoredTensor tensor = {.type = ELEMENT_F32, .count = COUNT, .data = in};
        assert_int_equal(stored_tensor_read(&tensor, FIRST, WANTED, out),
                         bad < FIRST || bad >= FIRST + WANTED);
        assert_memory_equal(out, in + FIRST, sizeof out);
    }
}

TEST(damaged_headers_are_refused)
{
    static const char *const cases[][2] = {
        {"{" ENTRY("a", "F32", "3", "0,12") "}", "cut short in tensor 'a', with 4 bytes missing"},
        {"{" ENTRY("a", "F32", "1", "0,4") "}", "4 bytes follow the last tensor"},
        {"{" ENTRY("a", "F32", "1", "4,8") "}", "'a' follows a gap"},
        {"{" ENTRY("a", "F32", "2", "0,8") "," ENTRY("b", "F32", "1", "4,8") "}", "'b' overlaps"},
        {"{" ENTRY("a", "F32", "1", "0,4") "," ENTRY("a", "F32", "1", "4,8") "}", "duplicate"},
        {"{" ENTRY("a", "F16", "2", "0,8") "}", "'a': it has 8 bytes for 2 F16 elements"},
        {"{" ENTRY("a", "F32", "4611686018427387906", "0,8") "}", "it has 8 bytes for"},
        {"{" ENTRY("a", "F32", "4294967296,4294967296", "0,0") "}", "shape is impossible"},
        {"{" ENTRY("a", "F32", "-1,-2", "0,8") "}", "shape is impossible"},
        {"{" ENTRY("a", "F32", "2", "8,0") "}", "data_offsets"},
        {"{" ENTRY("a", "F32", "2", "0,8.0") "}", "data_offsets"},
        {"{\"a\":{\"dtype\":\"F32\"}}", "no shape"},
        {"{\"a\":7}", "no dtype"},
        {"{\"__metadata__\":{\"a\":1}}", "__metadata__"},
        {"{\"a\"", "invalid JSON"},
        {"[]", "not a safetensors file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_tensors("bad/model.safetensors", cases[i][0], 8);
        assert_refused("bad", cases[i][1]);
    }
    scratch_file("bad/model.safetensors", "\x01\xe1\xf5\x05\0\0\0\0{}", 10);
    assert_refused("bad", "limit of 100000000 bytes");
}

TEST(a_file_cut_anywhere_is_refused)
{
    static const char header[] =
        "{" ENTRY("a", "F32", "2", "0,8") "," ENTRY("b", "F4", "8", "8,12") "}";
    const char *path = write_tensors("cut/model.safetensors", header, 12);
    checkpoint_close(open_scratch("cut"));
    for (off_t size = (off_t)(8 + strlen(header) + 12); size--;) {
        assert_int_equal(truncate(path, size), 0);
        assert_refused("cut", "model.safetensors: cut short");
    }
}

TEST(shards_read_as_one_model)
{
    write_tensors("parts/1.safetensors", "{" ENTRY("a", "F32", "2", "0,8") "}", 8);
    write_tensors("parts/2.safetensors", "{" ENTRY("b", "F32", "3", "0,12") "}", 12);
    scratch_text("parts/model.safetensors.index.json",
                 INDEX("\"b\":\"2.safetensors\",\"a\":\"1.safetensors\",\"c\":\"2.safetensors\""));
    Error error;
    Checkpoint *checkpoint = open_scratch("parts");
    assert_true(checkpoint_has(checkpoint, "b") && !checkpoint_has(checkpoint, "d"));
    assert_values(checkpoint_require(checkpoint, "a", 1, (int64_t[]){2}, &error), numbers, 2);
    checkpoint_release_pages(checkpoint);
    assert_values(checkpoint_require(checkpoint, "b", 1, (int64_t[]){3}, &error), numbers, 3);
    assert_null(checkpoint_require(checkpoint, "c", 0, NULL, &error));
    assert_contains(error.message, "2.safetensors: tensor 'c' is missing");
    assert_null(checkpoint_require(checkpoint, "d", 0, NULL, &error));
    assert_contains(error.message, "index.json: tensor 'd' is missing");

    Checkpoint *again = open_scratch("parts");
    const char *path =
        write_tensors("parts/2.safetensors", "{" ENTRY("b", "F32", "3", "0,12") "}", 12);
    Checkpoint *replaced = open_scratch("parts");
    assert_true(checkpoint_identity(again) == checkpoint_identity(checkpoint));
    assert_true(checkpoint_identity(replaced) != checkpoint_identity(checkpoint));
    checkpoint_close(checkpoint);
    checkpoint_close(again);
    checkpoint_close(replaced);
    unlink(path);
    assert_refused("parts", "2.safetensors: cannot open");
}

TEST(an_index_may_not_leave_its_folder_or_pass_the_limit)
{
    static const char name[] = "index/model.safetensors.index.json";
    static const char *const maps[] = {INDEX("\"a\":\"../x\""), INDEX("\"a\":\"/x\""),
                                       INDEX("\"a\":\"..\""), INDEX("\"a\":\"\""),
                                       INDEX("\"a\":1")};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        scratch_text(name, maps[i]);
        assert_refused("index", "tensor 'a' is not mapped to a file in the model's own folder");
    }
    scratch_text(name, "{\"weight_map\":[]}");
    assert_refused("index", "no 'weight_map'");
    Buffer many = {0};
    buffer_append_text(&many, "{\"weight_map\":{\"a\":\"a\"");
    for (int i = 0; i < 1024; i++) buffer_printf(&many, ",\"%d\":\"%d\"", i, i);
    buffer_append_text(&many, "}}");
    scratch_text(name, many.data);
    assert_refused("index", "limit of 1024 shards");
    buffer_free(&many);
}

TEST(other_formats_are_named_with_a_remedy)
{
    static const char *const cases[][3] = {
        {"torch", "torch/pytorch_model-00001-of-00002.bin", "pytorch_model.bin.index.json"},
        {"ct2", "ct2/model.bin", "CTranslate2"},
        {"ggml", "ggml/ggml-base.en.bin", "whisper.cpp"},
        {"lora", "lora/adapter_model.safetensors", "adapter_config.json"},
        {"loose", "loose/model-00001-of-00002.safetensors", "needs model.safetensors.index.json"},
        {"bare", "bare/config.json", "no model.safetensors"},
        {"lfs", "lfs/model.safetensors", "git lfs pull"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_text(cases[i][1], "version https://git-lfs.github.com/spec/v1\nsize 151061672\n");
        assert_refused(cases[i][0], cases[i][2]);
    }
    assert_refused("nowhere", "cannot open the model folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_from_the_reference_writer_reads),
        cmocka_unit_test(every_16_bit_value_converts_exactly_from_an_odd_address),
        cmocka_unit_test(a_bad_value_is_seen_anywhere_in_the_range_and_nowhere_else),
        cmocka_unit_test(damaged_headers_are_refused),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(shards_read_as_one_model),
        cmocka_unit_test(an_index_may_not_leave_its_folder_or_pass_the_limit),
        cmocka_unit_test(other_formats_are_named_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
