/* Each op's largest shapes cross its tiles, and end part-way through one. */
#include "tests/support/gradients.h"
#include "tests/support/testing.h"

typedef struct {
    Activation activation;
    bool extras; /* a bias, a scale and a residual */
} LinearSettings;

static Tensor linear(Context *context, const Tensor *inputs, const void *argument)
{
    const LinearSettings *settings = argument;
    Linear layer = {.weight.values = inputs[1]};
    if (settings->extras) layer.bias.values = inputs[2];
    return op_linear(context, inputs[0], &layer,
                     (Then){settings->activation, .scale = settings->extras ? 0.7f : 0,
                            .residual = settings->extras ? inputs[3] : (Tensor){0}});
}

TEST(linear_with_every_epilogue)
{
    const int sizes[][3] = {{1, 1, 1}, {5, 7, 3}, {259, 9, 261}, {3, 270, 66}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int rows = sizes[i][0], in = sizes[i][1], out = sizes[i][2];
        for (Activation activation = ACTIVATION_NONE; activation <= ACTIVATION_SIGMOID;
             activation++) {
            assert_gradients((GradientCheck){
                linear, &(LinearSettings){activation, false}, {{rows, in}, {out, in}}});
            assert_gradients((GradientCheck){linear,
                                             &(LinearSettings){activation, true},
                                             {{rows, in}, {out, in}, {1, out}, {rows, out}}});
        }
    }
}

static Tensor norm(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    return op_norm(context, inputs[0], &(Norm){{.values = inputs[1]}, {.values = inputs[2]}});
}

TEST(norm_of_short_and_long_rows)
{
    assert_gradients((GradientCheck){norm, NULL, {{1, 5}, {1, 5}, {1, 5}}});
    assert_gradients((GradientCheck){norm, NULL, {{131, 70}, {1, 70}, {1, 70}}});
}

enum { LOOKUPS = 70, TABLE_ROWS = 9 };

static Tensor embed(Context *context, const Tensor *inputs, const void *with_addend)
{
    static int32_t indices[LOOKUPS];
    for (int i = 0; i < LOOKUPS; i++) indices[i] = i * i % TABLE_ROWS;
    return op_embed(context, &(Weight){.values = inputs[0]}, indices, LOOKUPS,
                    *(const bool *)with_addend ? inputs[1] : (Tensor){0});
}

TEST(embed_with_repeated_and_unused_rows)
{
    assert_gradients((GradientCheck){embed, &(bool){false}, {{TABLE_ROWS, 19}}});
    assert_gradients((GradientCheck){embed, &(bool){true}, {{TABLE_ROWS, 19}, {LOOKUPS, 19}}});
}

static Tensor convolve(Context *context, const Tensor *inputs, const void *stride)
{
    static const int offsets[] = {0, 1, 132, 132, 140};
    Convolution layer = {
        {{.values = inputs[1]}, {.values = inputs[2]}}, 3, *(const int *)stride, 0};
    return op_convolve(context, inputs[0], &(Sequences){4, offsets}, &layer, ACTIVATION_GELU);
}

TEST(convolve_on_a_ragged_batch)
{
    for (int stride = 1; stride <= 2; stride++)
        assert_gradients((GradientCheck){convolve, &stride, {{140, 5}, {7, 15}, {1, 7}}});
}

typedef struct {
    int query_offsets[4], key_offsets[4];
    bool causal;
} AttentionSettings;

static Tensor attention(Context *context, const Tensor *inputs, const void *argument)
{
    const AttentionSettings *settings = argument;
    return op_attention(context, inputs[0], inputs[1], inputs[2],
                        &(AttentionScope){{3, settings->query_offsets},
                                          {3, settings->key_offsets},
                                          2,
                                          .causal = settings->causal});
}

TEST(attention_to_itself_and_to_other_lengths)
{
    for (int causal = 0; causal < 2; causal++) {
        AttentionSettings self = {{0, 1, 208, 215}, {0, 1, 208, 215}, causal};
        assert_gradients((GradientCheck){attention, &self, {{215, 10}, {215, 10}, {215, 10}}});
    }
    AttentionSettings cross = {{0, 103, 103, 107}, {0, 9, 12, 140}, false};
    assert_gradients((GradientCheck){attention, &cross, {{107, 10}, {140, 10}, {140, 10}}});
}

static Tensor reuse(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    static const int offsets[] = {0, 12};
    Sequences sequences = {1, offsets};
    Linear layer = {.weight.values = inputs[1]};
    Tensor x =
        op_linear(context, inputs[0], &layer, (Then){ACTIVATION_GELU, .residual = inputs[0]});
    Tensor mixed =
        op_attention(context, x, x, x, &(AttentionScope){sequences, sequences, 3, .causal = true});
    return op_linear(context, mixed, &layer, (Then){.residual = x});
}

TEST(a_tensor_used_several_times_gets_the_sum)
{
    assert_gradients((GradientCheck){reuse, NULL, {{12, 6}, {6, 6}}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_with_every_epilogue),
        cmocka_unit_test(norm_of_short_and_long_rows),
        cmocka_unit_test(embed_with_repeated_and_unused_rows),
        cmocka_unit_test(convolve_on_a_ragged_batch),
        cmocka_unit_test(attention_to_itself_and_to_other_lengths),
        cmocka_unit_test(a_tensor_used_several_times_gets_the_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
