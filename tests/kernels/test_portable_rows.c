/* The reference for every other level, against the definitions in double precision. */
#include "tests/kernels/portable.h"

enum { COUNT = 301, INFINITE_HALF = 0x7c00, HALF_SIGN = 0x8000 };

TEST(exponentials_over_their_sum_are_the_softmax)
{
    float x[COUNT], terms[COUNT];
    double wanted[COUNT];
    fill_uniform(x, COUNT, 180, 220); /* beyond the range of expf */
    x[3] = -INFINITY;
    x[COUNT - 1] = 221;
    exact_softmax(x, COUNT, 0.7f, wanted);
    assert_true(portable().maximum(x, COUNT) == 221);
    assert_true(portable().maximum(x, 0) == -INFINITY);
    float sum = portable().exponentiate(x, COUNT, 221, 0.7f, terms);
    for (int i = 0; i < COUNT; i++) assert_within(terms[i] / sum, wanted[i], 1e-5 * wanted[i]);
}

static double exact_activation(double x, Activation activation)
{
    if (activation == ACTIVATION_GELU) return x * (1 + erf(x / sqrt(2))) / 2;
    if (activation == ACTIVATION_RELU) return fmax(x, 0);
    if (activation == ACTIVATION_SILU) return x / (1 + exp(-x));
    if (activation == ACTIVATION_TANH) return tanh(x);
    return activation == ACTIVATION_SIGMOID ? (1 + tanh(x / 2)) / 2 : x;
}

TEST(the_epilogue_is_bias_then_activation_then_residual)
{
    float sums[COUNT], bias[COUNT], residual[COUNT], out[COUNT];
    fill_uniform(sums, COUNT, -7, 7);
    fill_uniform(bias, COUNT, -1, 1);
    fill_uniform(residual, COUNT, -1, 1);
    for (int parts = 0; parts < 4 * (ACTIVATION_SIGMOID + 1); parts++) {
        Epilogue epilogue = {parts & 1 ? bias : NULL, parts & 2 ? residual : NULL,
                             .activation = (Activation)(parts / 4)};
        portable().finish(sums, COUNT, &epilogue, out);
        for (int i = 0; i < COUNT; i++) {
            double x =
                exact_activation((double)sums[i] + (parts & 1 ? bias[i] : 0), epilogue.activation);
            assert_within(out[i], x + (parts & 2 ? residual[i] : 0), 2e-6);
        }
    }
}

TEST(the_gradient_is_the_slope_of_what_dropout_kept)
{
    float x[COUNT], out[COUNT], kept[COUNT], above[COUNT], gradient[COUNT];
    fill_uniform(x, COUNT, -4, 4);
    fill_uniform(above, COUNT, -1, 1);
    for (Activation activation = ACTIVATION_NONE; activation <= ACTIVATION_SIGMOID; activation++) {
        Epilogue epilogue = {.activation = activation, .dropout = {1.25f, 9, UINT32_MAX / 5}};
        memcpy(gradient, above, sizeof above);
        portable().finish(x, COUNT, &(Epilogue){.dropout = epilogue.dropout}, kept);
        portable().finish(x, COUNT, &epilogue, out);
        portable().finish_backward(gradient, x, COUNT, epilogue);
        int dropped = 0;
        for (int i = 0; i < COUNT; i++) {
            double factor = kept[i] == 0 ? 0 : 1.25;
            double rise = exact_activation(x[i] + 1e-5, activation) -
                          exact_activation(x[i] - 1e-5, activation);
            assert_within(out[i], factor * exact_activation(x[i], activation), 2e-6);
            assert_within(gradient[i], factor * above[i] * rise / 2e-5, 2e-6);
            dropped += kept[i] == 0;
        }
        assert_within(dropped, COUNT * 0.2, 3 * sqrt(COUNT * 0.2 * 0.8));
    }
}

TEST(layer_norm_survives_a_large_mean)
{
    float x[COUNT], gain[COUNT], bias[COUNT], out[COUNT];
    fill_uniform(x, COUNT, 999, 1001);
    fill_uniform(gain, COUNT, -2, 2);
    fill_uniform(bias, COUNT, -1, 1);
    double mean = 0, variance = 0;
    for (int i = 0; i < COUNT; i++) mean += (double)x[i] / COUNT;
    for (int i = 0; i < COUNT; i++) variance += pow(x[i] - mean, 2) / COUNT;
    portable().layer_norm(x, COUNT, gain, bias, 0.125f, out);
    for (int i = 0; i < COUNT; i++) {
        assert_within(out[i], (x[i] - mean) / sqrt(variance + 0.125) * gain[i] + bias[i], 2e-4);
    }
}

/* IEEE 754's definition, for finite values. */
static float value_of_half(int half)
{
    int exponent = half >> 10 & 31;
    double fraction = (half & 1023) / 1024.0;
    double size = exponent ? ldexp(1 + fraction, exponent - 15) : ldexp(fraction, -14);
    return (float)(half & HALF_SIGN ? -size : size);
}

static int half_of(float x)
{
    uint16_t half = 0;
    portable().to_halves(&x, 1, &half);
    return half;
}

/* Attention to a single entry gives back its value. */
static float read_half(uint16_t half)
{
    float query = 0, weight = 0, out = 0;
    HalfHistory past = {&half, &half, 0, (const int32_t[]){0}, 1, 1};
    portable().attend_halves(&query, &past, 1, &weight, &out);
    return out;
}

TEST(every_half_is_written_read_and_rounded_to_exactly)
{
    for (int half = 0; half < 65536; half++) {
        int sign = half & HALF_SIGN, size = half - sign;
        float x = value_of_half(half);
        if (size >= INFINITE_HALF) {
            /* These are never written: what would need them becomes the largest half. */
            assert_int_equal(half_of(x), sign + INFINITE_HALF - 1);
            continue;
        }
        assert_int_equal(half_of(x), half);
        assert_within(read_half((uint16_t)half), x, 0);
        if (size + 1 == INFINITE_HALF) continue;
        float next = value_of_half(half + 1), middle = (x + next) / 2;
        assert_int_equal(half_of(nextafterf(middle, x)), half);
        assert_int_equal(half_of(middle), half + half % 2);
        assert_int_equal(half_of(nextafterf(middle, next)), half + 1);
    }
    assert_int_equal(half_of(-INFINITY), HALF_SIGN + INFINITE_HALF - 1);
}

TEST(attention_follows_the_history)
{
    enum { SIZE = 21, STRIDE = 2 * SIZE, ENTRIES = 4, LENGTH = 5 };
    static const int32_t history[LENGTH] = {2, 0, 3, 3, 1};
    float entries[ENTRIES * STRIDE], query[SIZE], scores[LENGTH] = {0}, scratch[LENGTH], out[SIZE];
    uint16_t halves[ENTRIES * STRIDE];
    double weights[LENGTH];
    fill_uniform(entries, ENTRIES * STRIDE, -2, 2);
    fill_uniform(query, SIZE, -1, 1);
    portable().to_halves(entries, ENTRIES * STRIDE, halves);
    HalfHistory past = {halves, halves + SIZE, STRIDE, history, LENGTH, SIZE};
    portable().attend_halves(query, &past, 0.25f, scratch, out);

    for (int t = 0; t < LENGTH; t++) {
        const uint16_t *key = past.keys + history[t] * STRIDE;
        for (int i = 0; i < SIZE; i++) scores[t] += query[i] * value_of_half(key[i]);
    }
    exact_softmax(scores, LENGTH, 0.25, weights);
    for (int i = 0; i < SIZE; i++) {
        double wanted = 0;
        for (int t = 0; t < LENGTH; t++) {
            wanted += weights[t] * value_of_half(past.values[history[t] * STRIDE + i]);
        }
        assert_within(out[i], wanted, 1e-5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exponentials_over_their_sum_are_the_softmax),
        cmocka_unit_test(the_epilogue_is_bias_then_activation_then_residual),
        cmocka_unit_test(the_gradient_is_the_slope_of_what_dropout_kept),
        cmocka_unit_test(layer_norm_survives_a_large_mean),
        cmocka_unit_test(every_half_is_written_read_and_rounded_to_exactly),
        cmocka_unit_test(attention_follows_the_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
