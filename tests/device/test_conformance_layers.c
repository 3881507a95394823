/* Every device against the CPU: memory, layers, losses and the optimiser. */
#include <assert.h>

#include "tests/support/trials.h"

/* Two are the TDT loss, which only the CPU has. */
static_assert(sizeof(DeviceTable) == 47 * sizeof(void (*)(void)),
              "a new entry of the device table needs a scene in one of the conformance tests");

static const Sequences sequences = {4, (const int[]){0, 1, 38, 40, 61}};

static void move(Trial *trial, int variant)
{
    Device *device = trial->context.device;
    int count = variant ? 50000 : 100;
    Tensor x = trial_input(trial, 1, count, 1, false);
    size_t size = tensor_size(x);
    device->table->copy(device, x.data + 3, x.data, size / 2);
    device->table->copy(device, x.data + count / 2, x.data + count / 2 + 7, size / 4);
    device->table->clear(device, (char *)x.data + 9, 6);
    trial_note_tensor(trial, "after moves", x);
    Tensor fresh = {device->table->reserve(device, size), NULL, 1, count};
    device->table->copy(device, (char *)fresh.data + 4, x.data, 43);
    trial_note_tensor(trial, "a reservation", fresh);
    device->table->release(device, fresh.data, size);
}

TEST(memory_is_cleared_and_copied)
{
    conform(move, 2);
}

static const struct {
    int rows, inputs, outputs;
    Then then;
    bool bias, residual, frozen, constant, adapted;
} linears[] = {
    {1, 1, 1, .bias = true},
    {37, 19, 45, .then = {0}},
    {70, 64, 24, {ACTIVATION_GELU, .dropout = true}, .bias = true},
    {5, 33, 130, {ACTIVATION_SIGMOID, .scale = 0.5f}, .bias = true, .residual = true},
    {4200, 3, 5, .bias = true, .constant = true},
    {3, 16, 1029, .frozen = true, .constant = true},
    {20, 16, 16, {.dropout = true}, .residual = true, .frozen = true},
    {20, 16, 12, {.activation = ACTIVATION_GELU}, .bias = true, .frozen = true, .adapted = true},
};

static void linear(Trial *trial, int variant)
{
    __typeof__(linears[0]) shape = linears[variant];
    trial->lenient = true;
    Tensor x = trial_input(trial, shape.rows, shape.inputs, 1, !shape.constant);
    Linear layer = {.weight.values =
                        trial_input(trial, shape.outputs, shape.inputs, 0.5f, !shape.frozen)};
    if (shape.bias) layer.bias.values = trial_input(trial, 1, shape.outputs, 1, true);
    if (shape.adapted) {
        layer.adapter.down.values = trial_input(trial, 2, shape.inputs, 0.5f, true);
        layer.adapter.up.values = trial_input(trial, shape.outputs, 2, 0.25f, true);
        layer.adapter.scale = 2;
    }
    Then then = shape.then;
    if (shape.residual) then.residual = trial_input(trial, shape.rows, shape.outputs, 1, true);
    trial_finish(trial, op_linear(&trial->context, x, &layer, then));
}

static void pointwise(Trial *trial, int variant)
{
    Tensor x = trial_input(trial, 61, 47, 4, variant != 2), factor = {0};
    if (variant) factor = trial_input(trial, 61, 47, 1, true);
    Then then = {(Activation)variant, 1.5f, variant < 2, trial_input(trial, 61, 47, 1, true)};
    trial_finish(trial, op_pointwise(&trial->context, x, factor, then));
}

TEST(products_and_their_epilogues)
{
    conform(linear, COUNT_OF(linears));
    conform(pointwise, ACTIVATION_SIGMOID + 1);
}

static void norm(Trial *trial, int variant)
{
    int cols = (int[]){5, 100, 32}[variant];
    Tensor x = trial_input(trial, 75, cols, 2, variant != 0);
    Norm layer = {.gain.values = trial_input(trial, 1, cols, 1, variant != 2)};
    layer.bias.values = trial_input(trial, 1, cols, 1, variant != 2);
    trial_finish(trial, op_norm(&trial->context, x, &layer));
}

TEST(norms)
{
    conform(norm, 3);
}

static void embed(Trial *trial, int variant)
{
    int32_t indices[90];
    for (int i = 0; i < 90; i++) indices[i] = random_below(1, i, 40);
    Weight table = {.values = trial_input(trial, 40, 35, 1, variant != 2)};
    Tensor addend = variant ? trial_input(trial, 90, 35, 1, true) : (Tensor){0};
    trial_finish(trial, op_embed(&trial->context, &table, indices, 90, addend));
}

static void rotate(Trial *trial, int variant)
{
    int32_t positions[] = {0, 1, 2, 700, 5};
    Tensor x = trial_input(trial, 5, 36, 1, true);
    Tensor angles = op_sinusoids(&trial->context, positions, 5, variant ? 36 : 6);
    trial_finish(trial, op_rotate(&trial->context, x, angles));
}

TEST(embeddings_and_rotations)
{
    conform(embed, 3);
    conform(rotate, 2);
}

static void convolve(Trial *trial, int variant)
{
    trial->lenient = true;
    int bins = (int[]){0, 0, 7, 8}[variant], channels = 3;
    Tensor x = trial_input(trial, 61, channels * MAX(bins, 1), 1, true);
    Convolution layer = {.taps = 3, .stride = variant ? 2 : 1, .bins = bins};
    layer.linear.weight.values = trial_input(trial, 5, channels * (bins ? 9 : 3), 1, true);
    Sequences own = sequences;
    trial_finish(trial, op_convolve(&trial->context, x, &own, &layer, ACTIVATION_NONE));
}

static void depthwise(Trial *trial, int variant)
{
    Tensor x = trial_input(trial, 61, 13, 1, variant == 0);
    Linear filters = {.weight.values = trial_input(trial, variant ? 3 : 15, 13, 1, true)};
    filters.bias.values = trial_input(trial, 1, 13, 1, true);
    trial_finish(trial, op_depthwise(&trial->context, x, sequences, &filters));
}

static void depthwise_2d(Trial *trial, int variant)
{
    int bins = (int[]){7, 8, 1}[variant], channels = 5;
    Tensor x = trial_input(trial, 61, bins * channels, 1, variant != 1);
    Linear filters = {.weight.values = trial_input(trial, 9, channels, 1, variant != 2)};
    filters.bias.values = trial_input(trial, 1, channels, 1, variant != 2);
    Sequences own = sequences;
    trial_finish(trial, op_depthwise_2d(&trial->context, x, &own, &filters));
}

TEST(convolutions)
{
    conform(convolve, 4);
    conform(depthwise, 2);
    conform(depthwise_2d, 3);
}

static void cross_entropy(Trial *trial, int variant)
{
    int vocabulary = (int[]){3, 1500, 51865}[variant];
    int32_t targets[] = {0, vocabulary - 1, vocabulary / 2};
    Tensor logits = trial_input(trial, 3, vocabulary, 8, variant != 2);
    CrossEntropy result = op_cross_entropy(&trial->context, logits, targets, 0.1f, 0.7f);
    trial_note_number(trial, "the loss", result.loss);
    for (int r = 0; r < 3; r++) trial_note_integer(trial, "a prediction", result.predictions[r]);
    trial_finish(trial, (Tensor){0});
}

/* The texts are empty, longer than a warp with repeats, too long to fit, and short. */
static void ctc(Trial *trial, int variant)
{
    Sequences texts = {4, (const int[]){0, 0, 20, 24, 26}};
    int32_t tokens[26];
    CtcSpan spans[26];
    for (int i = 0; i < 26; i++) tokens[i] = 1 + random_below(2, i, 4);
    Tensor logits = trial_input(trial, 61, variant ? 70 : 5, 2, variant < 2);
    /* Paths of equal likelihood could be ranked either way by rounding. */
    logits =
        op_pointwise(&trial->context, logits, (Tensor){0}, (Then){ACTIVATION_GELU, .scale = 2});
    CtcLoss result =
        op_ctc(&trial->context, logits, sequences, tokens, texts, 0, 0.5f, variant ? spans : NULL);
    assert_int_equal(result.skipped, 1);
    trial_note(trial, "the losses", result.each, 4);
    for (int i = 0; variant && i < 26; i++)
        trial_note_integer(trial, "a span", 100 * spans[i].begin + spans[i].end);
    trial_finish(trial, (Tensor){0});
}

TEST(losses)
{
    conform(cross_entropy, 3);
    conform(ctc, 3);
}

static void adam(Trial *trial, int variant)
{
    Device *device = trial->context.device;
    int count = variant ? 20001 : 3;
    Tensor arrays[4];
    for (int i = 0; i < 4; i++) arrays[i] = trial_input(trial, 1, count, 1, false);
    arrays[3] = op_pointwise(&trial->context, arrays[3], arrays[3], (Then){0});
    trial_note_number(trial, "squares",
                      device->table->sum_of_squares(device, arrays[1].data, count));
    AdamState state = {arrays[0].data, arrays[1].data, arrays[2].data, arrays[3].data, count};
    device->table->adam(device, &(AdamCall){state, 0.5f, 0.9f, 0.8f, 0.99f, 0.1f, 1.5f, 0.1f});
    for (int i = 0; i < 4; i++) trial_note_tensor(trial, "AdamW's state", arrays[i]);
}

TEST(the_optimiser)
{
    conform(adam, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_cleared_and_copied),
        cmocka_unit_test(products_and_their_epilogues),
        cmocka_unit_test(norms),
        cmocka_unit_test(embeddings_and_rotations),
        cmocka_unit_test(convolutions),
        cmocka_unit_test(losses),
        cmocka_unit_test(the_optimiser),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
