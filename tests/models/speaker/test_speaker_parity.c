/* Against PyTorch and Kaldi's filter bank, as tests/reference/speaker_networks.py ran them. */
#include "base/file.h"
#include "models/speaker/embedder.h"
#include "models/speaker/segmentation.h"
#include "tests/support/expected.h"
#include "tests/support/models.h"

#define SEGMENTATION "tests/fixtures/speakers-random/segmentation.onnx"
#define EMBEDDER "tests/fixtures/speakers-random/campplus_cn_en_common.pt"
#define EXPECTED "tests/fixtures/speakers-random-expected.safetensors"

static double error_against(const char *name, const float *values, int count)
{
    ExpectedValues expected = read_expected(EXPECTED, name);
    assert_int_equal(count, expected.count);
    return relative_error(values, expected.values, count);
}

static Tensor repeated(Context *context, const char *name, int times, int cols)
{
    ExpectedValues once = read_expected(EXPECTED, name);
    Tensor all = context_tensor(context, times * once.count / cols, cols, false);
    for (int i = 0; i < times * once.count; i++) all.data[i] = once.values[i % once.count];
    return all;
}

TEST(the_filter_bank_is_kaldis)
{
    enum { FRAMES = 23 };
    FilterBank bank;
    float features[FRAMES * FILTER_BANK_BANDS];
    ExpectedValues samples = read_expected(EXPECTED, "samples");
    assert_int_equal(filter_bank_frames(samples.count), FRAMES);
    assert_true(filter_bank_open(&bank));
    filter_bank_run(&bank, samples.values, FRAMES, features);
    assert_near(error_against("features", features, COUNT_OF(features)), 0, 1e-5);
    filter_bank_close(&bank);
}

TEST(segmentation_agrees_in_floats_and_nearly_in_int8)
{
    for (int int8 = 0; int8 <= 1; int8++) {
        Error error;
        Arena weights = {0};
        const Segmentation *network = segmentation_load(SEGMENTATION, int8, &weights, &error);
        assert_ok(network, error);
        Context context = context_open(1, false);
        Tensor samples = repeated(&context, "samples", 5, 1);
        Tensor logits = segmentation_run(&context, network, samples.data, samples.rows);
        assert_int_equal(logits.rows, segmentation_frames(samples.rows));
        assert_near(error_against("logits", logits.data, logits.rows * logits.cols), 0,
                    int8 ? 5e-3 : 2e-6);
        assert_int_equal(segmentation_run(&context, network, samples.data, SEGMENTATION_FIELD).rows,
                         1);
        context_close(&context);
        arena_free(&weights);
    }
}

TEST(campplus_agrees_in_floats_and_nearly_in_int8)
{
    for (int int8 = 0; int8 <= 1; int8++) {
        Error error;
        Arena weights = {0};
        int dimensions = 0;
        const void *network = embedders[0]->load(EMBEDDER, int8, &weights, &dimensions, &error);
        assert_ok(network, error);
        Context context = context_open(1, false);
        Tensor features = repeated(&context, "features", 11, FILTER_BANK_BANDS);
        for (int t = 0; t < features.rows; t++) {
            for (int b = 0; b < features.cols; b++)
                tensor_row(features, t)[b] *= 0.5f + (float)t / (float)(features.rows - 1);
        }
        Tensor embedding = embedders[0]->embed(&context, network, features);
        assert_int_equal(embedding.cols, dimensions);
        assert_near(error_against("embedding", embedding.data, dimensions), 0, int8 ? 3e-2 : 5e-6);
        context_close(&context);
        arena_free(&weights);
    }
}

/* A copy of the file in which the first `old` has become `new`, and that keeps a share of it. */
static const char *spoiled(const char *path, const char *old, const char *new, double share)
{
    Error error;
    Buffer bytes = {0};
    assert_ok(file_read(path, 1 << 20, &bytes, &error), error);
    char *found = memmem(bytes.data, bytes.size, old, strlen(old));
    assert_non_null(found);
    memcpy(found, new, strlen(old));
    const char *copy = scratch_file("spoiled", bytes.data, (size_t)(share * (double)bytes.size));
    buffer_free(&bytes);
    return copy;
}

TEST(other_and_damaged_files_are_refused_by_name)
{
    Error error;
    Arena weights = {0};
    int dimensions = 0;
    assert_null(segmentation_load(spoiled(SEGMENTATION, "", "", 0.5), true, &weights, &error));
    assert_contains(error.message, "spoiled: it is damaged, or is not ONNX");
    assert_null(segmentation_load(EMBEDDER, true, &weights, &error));
    assert_contains(error.message, "not ONNX");
    assert_null(segmentation_load(spoiled(SEGMENTATION, "LSTM_871", "LSTM_000", 1), true, &weights,
                                  &error));
    assert_contains(error.message, "spoiled: 'onnx::LSTM_871' is missing");
    const char *renamed = spoiled(EMBEDDER, "transit2.linear", "transit9.linear", 1);
    assert_null(embedders[0]->load(renamed, true, &weights, &dimensions, &error));
    assert_contains(error.message, "'xvector.transit2.linear.weight' is missing");
    assert_null(embedders[0]->load(SEGMENTATION, true, &weights, &dimensions, &error));
    assert_int_equal(error.status, ASR_ERROR_FORMAT);
    arena_free(&weights);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_filter_bank_is_kaldis),
        cmocka_unit_test(segmentation_agrees_in_floats_and_nearly_in_int8),
        cmocka_unit_test(campplus_agrees_in_floats_and_nearly_in_int8),
        cmocka_unit_test(other_and_damaged_files_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
