/* Ops at sizes that the random checkpoint does not reach, against sums in double precision. */
#include "tests/support/models.h"

static Tensor random_tensor(Context *context, uint64_t key, int rows, int cols)
{
    Tensor tensor = context_tensor(context, rows, cols, false);
    for (int i = 0; i < rows * cols; i++) tensor.data[i] = random_value(key, i);
    return tensor;
}

static double dot(const float *a, const float *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += (double)a[i] * b[i];
    return sum;
}

static double error_of(Tensor actual, Tensor expected)
{
    return relative_error(actual.data, expected.data, (size_t)expected.rows * expected.cols);
}

static const void *pack(Context *context, Tensor weight)
{
    Error error;
    Kernels kernels;
    assert_ok(kernels_init(&kernels, &error), error);
    char *packed = context_push(context, packed_size(weight.rows, weight.cols));
    for (int r = 0; r < weight.rows; r += PANEL_COLUMNS) {
        kernels.pack(&(PanelSource){tensor_row(weight, r), weight.cols, 1,
                                    MIN(PANEL_COLUMNS, weight.rows - r), weight.cols, false},
                     packed + packed_size(r, weight.cols));
    }
    return packed;
}

TEST(linear_across_tiles_in_both_precisions)
{
    enum { ROWS = 259, IN = 135, OUT = 301 };
    Context context = context_open(3, false), single = context_open(1, false);
    Tensor x = random_tensor(&context, 1, ROWS, IN), weight = random_tensor(&context, 2, OUT, IN);
    Tensor bias = random_tensor(&context, 3, 1, OUT);
    Tensor residual = random_tensor(&context, 4, ROWS, OUT);
    Tensor expected = context_tensor(&context, ROWS, OUT, false);
    for (int i = 0; i < ROWS * OUT; i++) {
        double sum = dot(tensor_row(x, i / OUT), tensor_row(weight, i % OUT), IN);
        sum += bias.data[i % OUT];
        expected.data[i] = (float)(sum * (1 + erf(sum / M_SQRT2)) / 2 + residual.data[i]);
    }
    Linear layer = {.weight.values = weight, .bias.values = bias};
    Then then = {ACTIVATION_GELU, .residual = residual};
    assert_near(error_of(op_linear(&context, x, &layer, then), expected), 0, 1e-5);

    layer.weight.packed = pack(&context, weight);
    Tensor whole = op_linear(&context, x, &layer, then);
    assert_near(error_of(whole, expected), 0, 0.03);
    for (int r = 0; r < ROWS; r += 37) {
        then.residual = (Tensor){tensor_row(residual, r), NULL, 1, OUT};
        Tensor alone = op_linear(&single, (Tensor){tensor_row(x, r), NULL, 1, IN}, &layer, then);
        assert_memory_equal(alone.data, tensor_row(whole, r), tensor_size(alone));
    }
    context_close(&context);
    context_close(&single);
}

enum { QUERIES = 113, KEYS = 141, HEADS = 2, HEAD = 40, WIDTH = HEADS * HEAD };

static double score(Tensor queries, Tensor keys, int row, int key, int head)
{
    return dot(tensor_row(queries, row) + head * HEAD, tensor_row(keys, key) + head * HEAD, HEAD) /
           sqrt(HEAD);
}

static Tensor attend(Context *context, Tensor queries, Tensor keys, Tensor values, bool causal)
{
    Tensor out = context_tensor(context, QUERIES, WIDTH, false);
    for (int i = 0; i < QUERIES * HEADS; i++) {
        int row = i / HEADS, head = i % HEADS;
        double sums[HEAD] = {0}, total = 0;
        for (int key = 0; key < (causal ? row + 1 : KEYS); key++) {
            double weight = exp(score(queries, keys, row, key, head));
            total += weight;
            for (int j = 0; j < HEAD; j++)
                sums[j] += weight * tensor_row(values, key)[head * HEAD + j];
        }
        for (int j = 0; j < HEAD; j++) out.data[i * HEAD + j] = (float)(sums[j] / total);
    }
    return out;
}

/* The keys have a large mean and one wide dimension, as a real model's do. */
static Tensor random_keys(Context *context)
{
    Tensor keys = random_tensor(context, 2, KEYS, WIDTH);
    for (int i = 0; i < KEYS * WIDTH; i++)
        keys.data[i] = keys.data[i] * (i % WIDTH == 3 ? 15.0f : 2.0f) + 6;
    return keys;
}

static Tensor attend_relatively(Context *context, Sequences sequences, int first_row)
{
    Tensor inputs[5];
    for (int i = 0; i < 5; i++) {
        inputs[i] = i == 1 ? random_keys(context)
                           : random_tensor(context, 10 + i, i < 4 ? KEYS : 2 * KEYS - 1, WIDTH);
        if (i < 4)
            inputs[i] = (Tensor){tensor_row(inputs[i], first_row), NULL, KEYS - first_row, WIDTH};
    }
    for (int i = 0; i < inputs[4].rows * WIDTH; i++) inputs[4].data[i] *= 5;
    return op_attention(context, inputs[0], inputs[1], inputs[2],
                        &(AttentionScope){sequences, sequences, .heads = HEADS,
                                          .relative = {inputs[3], inputs[4]}});
}

TEST(relative_attention_in_int8_is_near_the_floats_and_ignores_its_batch)
{
    enum { LAST = 38 };
    Context exact = context_open(1, false), rough = context_open(3, true);
    Sequences batch = {4, (int[]){0, 1, 1, LAST, KEYS}};
    Tensor out = attend_relatively(&rough, batch, 0);
    assert_near(error_of(out, attend_relatively(&exact, batch, 0)), 0.016, 0.014);
    Tensor alone = attend_relatively(&rough, (Sequences){1, (int[]){0, KEYS - LAST}}, LAST);
    assert_memory_equal(alone.data, tensor_row(out, LAST), tensor_size(alone));
    context_close(&exact);
    context_close(&rough);
}

TEST(attention_to_stored_keys_and_its_scores)
{
    for (int quantized = 0; quantized < 2; quantized++) {
        Context context = context_open(2, quantized);
        Tensor queries = random_tensor(&context, 1, QUERIES, WIDTH), keys = random_keys(&context);
        Tensor values = random_tensor(&context, 3, KEYS, WIDTH);
        CrossKv kv = {NULL, KEYS, WIDTH, HEADS, .quantized = quantized};
        kv.data = context_push(&context, context.device->table->cross_kv_size(&kv));
        op_cross_kv_store(&context, &kv, keys, values);
        Tensor out = op_cross_kv_attention(&context, queries, (Sequences){1, (int[]){0, QUERIES}},
                                           &(const CrossKv *){&kv}, 0);
        assert_near(error_of(out, attend(&context, queries, keys, values, false)), 0,
                    quantized ? 0.03 : 1e-5);

        const float *scores = op_cross_kv_scores(&context, queries, &kv, 1);
        for (int i = 0; i < QUERIES * KEYS; i++) {
            int row = i / KEYS;
            assert_near(scores[i] - scores[row * KEYS],
                        score(queries, keys, row, i % KEYS, 1) - score(queries, keys, row, 0, 1),
                        quantized ? 0.1 : 1e-4);
        }
        context_close(&context);
    }
}

TEST(causal_attention_with_and_without_a_cache)
{
    Context context = context_open(2, false);
    Tensor queries = random_tensor(&context, 1, QUERIES, WIDTH), keys = random_keys(&context);
    Tensor values = random_tensor(&context, 3, KEYS, WIDTH);
    Tensor expected = attend(&context, queries, keys, values, true);
    Sequences rows = {1, (int[]){0, QUERIES}};
    Tensor tiled = op_attention(&context, queries, keys, values,
                                &(AttentionScope){rows, rows, HEADS, .causal = true});
    assert_near(error_of(tiled, expected), 0, 1e-5);
    for (int halves = 0; halves < 2; halves++) {
        KvCache cache = {context_push(&context, 2 * tensor_size(queries)), WIDTH, .halves = halves};
        int32_t history[QUERIES];
        CacheView views[QUERIES];
        for (int i = 0; i < QUERIES; i++) {
            history[i] = i * 7 % QUERIES;
            views[i] = (CacheView){&cache, history, i};
        }
        Tensor cached = op_cache_attention(&context, queries, keys, values, views,
                                           &(AttentionScope){.heads = HEADS}, 0);
        assert_near(error_of(cached, expected), 0, halves ? 3e-3 : 1e-5);
    }
    context_close(&context);
}

TEST(after_an_error_the_whole_network_does_nothing)
{
    for (int quantized = 0; quantized < 2; quantized++) {
        Context context = context_open(1, quantized);
        Tensor mel = signal_input(&context, 80, 50);
        assert_null(context_push(&context, SIZE_MAX - 8));
        Tensor encoded = transformer_encode(&context, random_whisper(quantized)->network, mel,
                                            &(Sequences){1, (int[]){0, 50}}, NULL);
        assert_null(encoded.data);
        assert_int_equal(encoded.cols, 32);
        context_reset(&context);
        assert_int_equal(context.error.status, ASR_ERROR_MEMORY);
        context.error.status = ASR_OK;
        context_close(&context);
    }
}

/* Returns the result, then the gradients of x, the weight and the bias. The caller frees them. */
static float *learn_linear(int threads, bool coarse, const size_t *ends)
{
    enum { ROWS = 203, INPUTS = 150, OUTPUTS = 531 };
    Context context = context_open(threads, false);
    context.recording = true;
    context.coarse = coarse;
    Tensor parts[] = {{0},
                      context_tensor(&context, ROWS, INPUTS, true),
                      context_tensor(&context, OUTPUTS, INPUTS, true),
                      context_tensor(&context, 1, OUTPUTS, true)};
    for (int p = 1; p < 4; p++) {
        for (size_t i = 0; i < ends[p + 1] - ends[p]; i++) {
            parts[p].data[i] = random_value(p, i) / (float)p;
            parts[p].grad[i] = 1;
        }
    }
    Tensor out =
        op_linear(&context, parts[1], &(Linear){.weight.values = parts[2], .bias.values = parts[3]},
                  (Then){.activation = ACTIVATION_GELU});
    for (size_t i = 0; i < ends[1]; i++) out.grad[i] = random_value(9, i);
    context_backward(&context);
    float *results = malloc(ends[4] * sizeof *results);
    for (int p = 0; p < 4; p++)
        memcpy(results + ends[p], p ? parts[p].grad : out.data,
               (ends[p + 1] - ends[p]) * sizeof *results);
    context_close(&context);
    return results;
}

TEST(coarse_products_are_near_the_exact_ones_in_both_passes_for_any_threads)
{
    size_t ends[] = {0, (size_t)203 * 531, (size_t)203 * 150, (size_t)531 * 150, 531};
    for (int p = 1; p < 5; p++) ends[p] += ends[p - 1];
    float *exact = learn_linear(1, false, ends), *coarse = learn_linear(1, true, ends),
          *shared = learn_linear(3, true, ends);
    for (int p = 0; p < 4; p++)
        assert_near(relative_error(coarse + ends[p], exact + ends[p], ends[p + 1] - ends[p]), 0.026,
                    0.025);
    assert_memory_equal(coarse, shared, ends[4] * sizeof *coarse);
    free(exact);
    free(coarse);
    free(shared);
}

TEST(an_unknown_activation_is_an_error)
{
    for (int is_linear = 0; is_linear < 2; is_linear++) {
        Context context = context_open(1, false);
        Tensor x = signal_input(&context, 4, 4);
        Then then = {.activation = (Activation)99};
        if (is_linear) {
            op_linear(&context, x, &(Linear){.weight.values = x}, then);
        } else {
            op_pointwise(&context, x, (Tensor){0}, then);
        }
        assert_false(context_ok(&context));
        assert_string_equal(context.error.message, "activation 99 is unknown");
        context.error.status = ASR_OK;
        context_close(&context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_across_tiles_in_both_precisions),
        cmocka_unit_test(relative_attention_in_int8_is_near_the_floats_and_ignores_its_batch),
        cmocka_unit_test(attention_to_stored_keys_and_its_scores),
        cmocka_unit_test(causal_attention_with_and_without_a_cache),
        cmocka_unit_test(after_an_error_the_whole_network_does_nothing),
        cmocka_unit_test(an_unknown_activation_is_an_error),
        cmocka_unit_test(coarse_products_are_near_the_exact_ones_in_both_passes_for_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
