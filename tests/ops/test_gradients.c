/* Each op's largest shapes cross its tiles, and end part-way through one. */
#include "tests/support/gradients.h"
#include "tests/support/numbers.h"

typedef struct {
    Activation activation;
    bool extras; /* a bias, a scale and a residual */
} LinearSettings;

/* A difference across ReLU's kink is no slope. The stems' gradients hold it to PyTorch's instead.
 */
static bool is_smooth(Activation activation)
{
    return activation != ACTIVATION_RELU;
}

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
            /* A step in each of so many inputs is too long for tanh's bend. */
            if (!is_smooth(activation) || (activation == ACTIVATION_TANH && in > 100)) continue;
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
    return op_norm(context, inputs[0], &(Norm){.gain.values = inputs[1], .bias.values = inputs[2]});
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
        {.weight.values = inputs[1], .bias.values = inputs[2]}, 3, *(const int *)stride, 0};
    return op_convolve(context, inputs[0], &(Sequences){4, offsets}, &layer, ACTIVATION_GELU);
}

TEST(convolve_on_a_ragged_batch)
{
    for (int stride = 1; stride <= 2; stride++)
        assert_gradients((GradientCheck){convolve, &stride, {{140, 5}, {7, 15}, {1, 7}}});
}

static Tensor convolve_plane(Context *context, const Tensor *inputs, const void *bins)
{
    static const int offsets[] = {0, 1, 132, 132, 140};
    Convolution layer = {
        {.weight.values = inputs[1], .bias.values = inputs[2]}, 3, 2, *(const int *)bins};
    return op_convolve(context, inputs[0], &(Sequences){4, offsets}, &layer, ACTIVATION_GELU);
}

TEST(convolve_over_odd_and_even_numbers_of_bins)
{
    for (int bins = 1; bins <= 5; bins++) {
        int channels = bins % 3 + 1;
        assert_gradients((GradientCheck){
            convolve_plane, &bins, {{140, bins * channels}, {4, 9 * channels}, {1, 4}}});
    }
}

static Tensor depthwise(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    static const int offsets[] = {0, 1, 70, 70, 73};
    return op_depthwise(context, inputs[0], (Sequences){4, offsets},
                        &(Linear){.weight.values = inputs[1], .bias.values = inputs[2]});
}

TEST(depthwise_with_filters_longer_than_some_sequences)
{
    for (int taps = 1; taps <= 15; taps += 2)
        assert_gradients((GradientCheck){depthwise, NULL, {{73, 19}, {taps, 19}, {1, 19}}});
}

static Tensor depthwise_2d(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    static const int offsets[] = {0, 1, 70, 70, 78};
    return op_depthwise_2d(context, inputs[0], &(Sequences){4, offsets},
                           &(Linear){.weight.values = inputs[1], .bias.values = inputs[2]});
}

TEST(depthwise_over_odd_and_even_numbers_of_frames_and_bins)
{
    for (int bins = 1; bins <= 5; bins++)
        assert_gradients((GradientCheck){depthwise_2d, NULL, {{78, bins * 3}, {9, 3}, {1, 3}}});
}

static Tensor rearrange(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    Tensor x = op_transpose(context, op_split(context, inputs[0], 3, 1));
    return op_add_row(context, x, inputs[1]);
}

TEST(splitting_transposing_and_adding_a_row)
{
    assert_gradients((GradientCheck){rearrange, NULL, {{70, 15}, {2, 35}}});
}

static Tensor rotate(Context *context, const Tensor *inputs, const void *head_size)
{
    int32_t positions[LOOKUPS];
    for (int i = 0; i < LOOKUPS; i++) positions[i] = i % 50;
    return op_rotate(context, inputs[0],
                     op_sinusoids(context, positions, LOOKUPS, *(const int *)head_size));
}

TEST(rotate_one_head_and_several)
{
    const int sizes[] = {2, 12, 36};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_gradients((GradientCheck){rotate, &sizes[i], {{LOOKUPS, 36}}});
}

static Tensor pointwise(Context *context, const Tensor *inputs, const void *argument)
{
    const LinearSettings *settings = argument;
    if (!settings->extras)
        return op_pointwise(context, inputs[0], (Tensor){0},
                            (Then){.activation = settings->activation});
    return op_pointwise(context, inputs[0], inputs[1],
                        (Then){settings->activation, 0.7f, .residual = inputs[2]});
}

TEST(pointwise_with_every_epilogue)
{
    for (Activation activation = ACTIVATION_NONE; activation <= ACTIVATION_SIGMOID; activation++) {
        if (!is_smooth(activation)) continue;
        assert_gradients(
            (GradientCheck){pointwise, &(LinearSettings){activation, false}, {{70, 19}}});
        assert_gradients((GradientCheck){
            pointwise, &(LinearSettings){activation, true}, {{70, 19}, {70, 19}, {70, 19}}});
    }
}

/* Dropout needs a recording context, and the differences need the same masks every time. */
static Tensor drop(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    bool recording = context->recording;
    context->recording = true;
    context->dropout = 0.3f;
    context->random_key = 1;
    Tensor x = op_linear(context, inputs[0], &(Linear){.weight.values = inputs[1]},
                         (Then){ACTIVATION_GELU, .dropout = true, .residual = inputs[2]});
    x = op_pointwise(context, x, (Tensor){0}, (Then){.scale = 0.5f, .dropout = true});
    context->recording = recording;
    return x;
}

TEST(dropout_uses_the_same_masks_both_ways)
{
    assert_gradients((GradientCheck){drop, NULL, {{70, 5}, {261, 5}, {70, 261}}});
}

typedef struct {
    int query_offsets[4], key_offsets[4];
    bool causal;
    int context;
} AttentionSettings;

static Tensor attention(Context *context, const Tensor *inputs, const void *argument)
{
    const AttentionSettings *settings = argument;
    return op_attention(context, inputs[0], inputs[1], inputs[2],
                        &(AttentionScope){{3, settings->query_offsets},
                                          {3, settings->key_offsets},
                                          2,
                                          .causal = settings->causal,
                                          settings->context});
}

TEST(attention_to_itself_and_to_other_lengths)
{
    for (int i = 0; i < 4; i++) {
        AttentionSettings self = {{0, 1, 208, 215}, {0, 1, 208, 215}, i % 2, i / 2 * 4};
        assert_gradients((GradientCheck){attention, &self, {{215, 10}, {215, 10}, {215, 10}}});
    }
    AttentionSettings cross = {{0, 103, 103, 107}, {0, 9, 12, 140}, false, 0};
    assert_gradients((GradientCheck){attention, &cross, {{107, 10}, {140, 10}, {140, 10}}});
}

static Tensor relative_attention(Context *context, const Tensor *inputs, const void *reach)
{
    static const int offsets[] = {0, 1, 132, 132, 157};
    Sequences sequences = {4, offsets};
    return op_attention(context, inputs[0], inputs[1], inputs[2],
                        &(AttentionScope){sequences, sequences, 2, .context = *(const int *)reach,
                                          .relative = {inputs[3], inputs[4]}});
}

/* The second has more distances than it needs. */
TEST(attention_with_relative_positions_and_any_context)
{
    for (int reach = 0; reach <= 4; reach += 4) {
        assert_gradients(
            (GradientCheck){relative_attention,
                            &reach,
                            {{157, 10}, {157, 10}, {157, 10}, {157, 10}, {261 + reach, 10}}});
    }
}

static Tensor guided_attention(Context *context, const Tensor *inputs, const void *heads)
{
    static const int query_offsets[] = {0, 103, 107}, key_offsets[] = {0, 9, 40};
    static float centres[107], widths[107];
    for (int r = 0; r < 107; r++) {
        centres[r] = 4 + 4 * random_value(1, r);
        widths[r] = r % 5 ? 2 + random_value(2, r) : INFINITY;
    }
    double charge = 0;
    AttentionScope scope = {{2, query_offsets},
                            {2, key_offsets},
                            3,
                            .guide = {*(const int *)heads, centres, widths, 1.5f},
                            &charge};
    Tensor out = op_attention(context, inputs[0], inputs[1], inputs[2], &scope);
    return with_loss(context, out, scope.guide.weight * charge);
}

TEST(attention_with_some_heads_guided_and_with_all)
{
    for (int heads = 1; heads <= 3; heads++)
        assert_gradients((GradientCheck){guided_attention, &heads, {{107, 9}, {40, 9}, {40, 9}}});
}

#define LOSS_WEIGHT 0.7f

static Tensor cross_entropy(Context *context, const Tensor *inputs, const void *smoothing)
{
    int32_t targets[LOOKUPS];
    for (int i = 0; i < LOOKUPS; i++) targets[i] = random_below(1, i, inputs[0].cols);
    Tensor logits = op_pointwise(context, inputs[0], (Tensor){0}, (Then){.scale = 3});
    CrossEntropy result =
        op_cross_entropy(context, logits, targets, *(const float *)smoothing, LOSS_WEIGHT);
    return with_loss(context, inputs[0], LOSS_WEIGHT * result.loss);
}

TEST(cross_entropy_with_and_without_smoothing)
{
    assert_gradients((GradientCheck){cross_entropy, &(float){0}, {{LOOKUPS, 5}}});
    assert_gradients((GradientCheck){cross_entropy, &(float){0.2f}, {{LOOKUPS, 37}}});
}

/* The texts have repeats; the second fits exactly, the third does not, and the last is empty. */
static Tensor ctc(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    static const int frames[] = {0, 20, 24, 26, 29}, texts[] = {0, 6, 9, 11, 11};
    static const int32_t tokens[] = {1, 1, 3, 4, 3, 3, 4, 4, 1, 3, 3};
    Tensor logits = op_pointwise(context, inputs[0], (Tensor){0}, (Then){.scale = 3});
    CtcLoss result = op_ctc(context, logits, (Sequences){4, frames}, tokens, (Sequences){4, texts},
                            2, LOSS_WEIGHT, NULL);
    assert_int_equal(result.skipped, 1);
    return with_loss(context, inputs[0], LOSS_WEIGHT * result.loss);
}

TEST(ctc_on_a_ragged_batch)
{
    assert_gradients((GradientCheck){ctc, NULL, {{29, 5}}});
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
        cmocka_unit_test(convolve_over_odd_and_even_numbers_of_bins),
        cmocka_unit_test(depthwise_with_filters_longer_than_some_sequences),
        cmocka_unit_test(depthwise_over_odd_and_even_numbers_of_frames_and_bins),
        cmocka_unit_test(splitting_transposing_and_adding_a_row),
        cmocka_unit_test(rotate_one_head_and_several),
        cmocka_unit_test(pointwise_with_every_epilogue),
        cmocka_unit_test(dropout_uses_the_same_masks_both_ways),
        cmocka_unit_test(attention_to_itself_and_to_other_lengths),
        cmocka_unit_test(attention_with_relative_positions_and_any_context),
        cmocka_unit_test(attention_with_some_heads_guided_and_with_all),
        cmocka_unit_test(cross_entropy_with_and_without_smoothing),
        cmocka_unit_test(ctc_on_a_ragged_batch),
        cmocka_unit_test(a_tensor_used_several_times_gets_the_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
