#include "tests/support/models.h"

enum { ROWS = 300, COLS = 275, COUNT = ROWS * COLS };
#define FIVE_DEVIATIONS (5 * 0.5 / sqrt(COUNT))

static Context training_context(int threads, float rate, uint64_t key)
{
    Context context = context_open(threads, false);
    context.recording = true;
    context.dropout = rate;
    context.random_key = key;
    return context;
}

static Tensor ones(Context *context, int rows, int cols)
{
    Tensor x = context_tensor(context, rows, cols, false);
    assert_ok(x.data, context->error);
    for (int i = 0; i < rows * cols; i++) x.data[i] = 1;
    return x;
}

static const float *drop_ones(Context *context)
{
    return op_pointwise(context, ones(context, ROWS, COLS), (Tensor){0}, (Then){.dropout = true})
        .data;
}

static double share_dropped_in_both(const float *a, const float *b, int count)
{
    int both = 0;
    for (int i = 0; i < count; i++) both += a[i] == 0 && b[i] == 0;
    return (double)both / count;
}

TEST(it_drops_at_the_rate_and_scales_the_rest_before_the_residual)
{
    const float rates[] = {0, 0.1f, 0.5f, 0.9f};
    for (size_t r = 0; r < COUNT_OF(rates); r++) {
        Context context = training_context(1, rates[r], r);
        Tensor x = ones(&context, ROWS, COLS);
        Tensor out = op_pointwise(&context, x, (Tensor){0},
                                  (Then){.scale = 3, .dropout = true, .residual = x});
        int dropped = 0;
        for (int i = 0; i < COUNT; i++) {
            dropped += out.data[i] == 1;
            if (out.data[i] != 1) assert_near(out.data[i], 1 + 3 / (1 - rates[r]), 1e-5);
        }
        assert_near((double)dropped / COUNT, rates[r], FIVE_DEVIATIONS);
        context_close(&context);
    }
}

TEST(a_mask_depends_on_the_key_and_not_on_tiles_or_threads)
{
    Context single = training_context(1, 0.5f, 7), several = training_context(3, 0.5f, 7);
    Linear layer = {.weight.values = ones(&several, COLS, 1)};
    Tensor tiled = op_linear(&several, ones(&several, ROWS, 1), &layer, (Then){.dropout = true});
    assert_memory_equal(drop_ones(&single), tiled.data, tensor_size(tiled));
    context_close(&single);
    context_close(&several);
}

TEST(sites_keys_and_neighbours_are_independent)
{
    Context context = training_context(1, 0.5f, 7), other = training_context(1, 0.5f, 8);
    const float *mask = drop_ones(&context);
    const float *others[] = {drop_ones(&context), drop_ones(&other), mask + 1, mask + COLS};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_near(share_dropped_in_both(mask, others[i], COUNT - COLS), 0.25, FIVE_DEVIATIONS);
    context_close(&context);
    context_close(&other);
}

TEST(nothing_is_dropped_unless_recording)
{
    Context context = training_context(1, 0.5f, 7);
    context.recording = false;
    assert_memory_equal(drop_ones(&context), ones(&context, ROWS, COLS).data,
                        COUNT * sizeof(float));
    context_close(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_drops_at_the_rate_and_scales_the_rest_before_the_residual),
        cmocka_unit_test(a_mask_depends_on_the_key_and_not_on_tiles_or_threads),
        cmocka_unit_test(sites_keys_and_neighbours_are_independent),
        cmocka_unit_test(nothing_is_dropped_unless_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
