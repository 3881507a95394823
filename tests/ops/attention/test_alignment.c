/* The ops of location-aware and monotonic attention, against differences and enumeration. */
#include <limits.h>

#include "ops/attention/alignment.h"
#include "tests/support/gradients.h"
#include "tests/support/models.h"

enum { ROWS = 13, KEYS = 31, WIDTH = 12, HEADS = 4, STOP_HEADS = 2 };

static AttentionScope ragged(int heads)
{
    static const int query_offsets[] = {0, 7, 8, ROWS}, key_offsets[] = {0, 19, 30, KEYS};
    return (AttentionScope){{3, query_offsets}, {3, key_offsets}, .heads = heads};
}

/* Inputs 0 and 1 are the queries and the keys, and 2 is the values. */
static AttentionMap scores_of(Context *context, const Tensor *inputs, int heads)
{
    AttentionScope scope = ragged(heads);
    Tensor queries = op_pointwise(context, inputs[0], (Tensor){0}, (Then){.scale = 3});
    return op_score(context, queries, inputs[1], &scope);
}

static Tensor located(Context *context, const Tensor *inputs, const void *unused)
{
    (void)unused;
    static float centres[ROWS], widths[ROWS];
    for (int r = 0; r < ROWS; r++) {
        centres[r] = (float)r;
        widths[r] = r % 4 ? 3 : INFINITY;
    }
    Weight filters = {.values =
                          op_pointwise(context, inputs[3], (Tensor){0}, (Then){.scale = 0.2f})};
    AttentionMap weights = op_locate(context, scores_of(context, inputs, HEADS), &filters);
    double charge = 0;
    op_guide_map(context, weights, (Guide){3, centres, widths, 1.5f, NULL}, &charge);
    return with_loss(context, op_mix(context, weights, inputs[2], 0, 1), 1.5 * charge);
}

TEST(gradients_of_location_aware_attention_and_its_guide)
{
    for (int taps = 1; taps <= 45; taps += 22) {
        assert_gradients((GradientCheck){
            located, NULL, {{ROWS, WIDTH}, {KEYS, WIDTH}, {KEYS, WIDTH}, {HEADS, taps}}});
    }
}

/* A width of 0 is hard attention. */
static Tensor monotonic(Context *context, const Tensor *inputs, const void *width)
{
    static const int targets[ROWS] = {2, 3, 3, 9, 10, 18, 19, 11, -1, -1, -1, -1, -1};
    StopTraining training = {.quantity_weight = 0.7f, targets, 0.3f};
    StopCharges charges = {0};
    AttentionMap weights =
        op_expect_stops(context, scores_of(context, inputs, STOP_HEADS), training, &charges);
    if (*(const int *)width) {
        weights =
            op_chunk(context, weights, scores_of(context, inputs + 3, HEADS), *(const int *)width);
    }
    return with_loss(context, op_mix(context, weights, inputs[2], 0, 1),
                     0.7 * charges.quantity + 0.3 * charges.target);
}

TEST(gradients_of_hard_chunkwise_and_lookback_attention)
{
    assert_gradients(
        (GradientCheck){monotonic, &(int){0}, {{ROWS, WIDTH}, {KEYS, WIDTH}, {KEYS, WIDTH}}});
    static const int widths[] = {2, 5, INT_MAX};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        assert_gradients((GradientCheck){
            monotonic,
            &widths[i],
            {{ROWS, WIDTH}, {KEYS, WIDTH}, {KEYS, WIDTH}, {ROWS, WIDTH}, {KEYS, WIDTH}}});
    }
}

/* One sequence and one head, with values within `reach` of 0. */
static AttentionMap random_map(Context *context, uint64_t key, int rows, int keys, float reach)
{
    int *offsets = context_push(context, 4 * sizeof *offsets);
    memcpy(offsets, (int[]){0, rows, 0, keys}, 4 * sizeof *offsets);
    Tensor cells = context_tensor(context, rows, keys, false);
    for (int i = 0; i < rows * keys; i++) cells.data[i] = reach * random_value(key, i);
    return (AttentionMap){cells, {1, offsets}, {1, offsets + 2}, 1};
}

static AttentionMap stops_of(Context *context, AttentionMap energies, StopCharges *charges)
{
    return op_expect_stops(context, energies, (StopTraining){0}, charges);
}

/* Adds up every path that goes on from `key` in `row`. Column `keys` is for running off the end. */
static void enumerate(Tensor energies, int row, int key, double chance, double *sums)
{
    int keys = energies.cols;
    for (int stop = key; row < energies.rows && stop <= keys; stop++) {
        double stops = stop < keys ? 1 / (1 + exp(2.0 - tensor_row(energies, row)[stop])) : 1;
        sums[row * (keys + 1) + stop] += chance * stops;
        enumerate(energies, row + 1, stop, chance * stops, sums);
        chance *= 1 - stops;
    }
}

TEST(expected_stops_are_the_sum_over_every_path)
{
    enum { MOST_ROWS = 5, MOST_KEYS = 7 };
    Context context = context_open(1, false);
    for (int seed = 0; seed < MOST_ROWS * MOST_KEYS; seed++) {
        int rows = 1 + seed % MOST_ROWS, keys = 1 + seed % MOST_KEYS;
        AttentionMap energies = random_map(&context, seed, rows, keys, 4);
        StopCharges charges = {0};
        Tensor stops = stops_of(&context, energies, &charges).cells;
        double sums[MOST_ROWS * (MOST_KEYS + 1)] = {0}, never = 0;
        enumerate(energies.cells, 0, 0, 1, sums);
        for (int r = 0; r < rows; r++) {
            const double *row = sums + r * (keys + 1);
            for (int j = 0; j < keys; j++)
                assert_near(tensor_row(stops, r)[j], row[j] + (j == keys - 1 ? row[keys] : 0),
                            1e-6);
            if (r < rows - 1) never += row[keys];
        }
        assert_near(charges.quantity, never, 1e-5);
    }
    context_close(&context);
}

static double sum_of_row(Tensor cells, int row, int count)
{
    double sum = 0;
    for (int j = 0; j < count; j++) sum += tensor_row(cells, row)[j];
    return sum;
}

/* The parallel form keeps 0.3% of it by the thirtieth token. The last key is left out of the sum,
 * since it would make up any loss. */
TEST(the_mass_survives_1500_frames)
{
    Context context = context_open(1, false);
    Tensor stops =
        stops_of(&context, random_map(&context, 0, 100, 1500, 0), &(StopCharges){0}).cells;
    for (int r = 0; r < stops.rows; r++) assert_near(sum_of_row(stops, r, 1499), 1, 1e-4);
    context_close(&context);
}

TEST(chunks_keep_the_mass_even_of_extreme_scores_and_one_key_changes_nothing)
{
    static const int widths[] = {1, 2, 8, INT_MAX};
    Context context = context_open(1, false);
    AttentionMap stops = stops_of(&context, random_map(&context, 1, 9, 60, 3), &(StopCharges){0});
    for (size_t i = 0; i < 2 * COUNT_OF(widths); i++) {
        AttentionMap scores = random_map(&context, 2, 9, 60, i % 2 ? 400 : 2);
        Tensor out = op_chunk(&context, stops, scores, widths[i / 2]).cells;
        for (int r = 0; r < out.rows; r++) assert_near(sum_of_row(out, r, 60), 1, 1e-5);
        double change = relative_error(out.data, stops.cells.data, 9 * 60);
        assert_true(widths[i / 2] == 1 ? change < 1e-6 : change > 0.1);
    }
    context_close(&context);
}

TEST(zero_filters_give_ordinary_attention)
{
    Context context = context_open(1, false);
    Tensor queries = random_map(&context, 1, ROWS, WIDTH, 2).cells;
    Tensor keys = random_map(&context, 2, KEYS, WIDTH, 2).cells;
    Tensor values = random_map(&context, 3, KEYS, WIDTH, 1).cells;
    AttentionScope scope = ragged(HEADS);
    Tensor ordinary = op_attention(&context, queries, keys, values, &scope);
    for (int reach = 0; reach < 2; reach++) {
        Weight filters = {.values = random_map(&context, 4, HEADS, 7, (float)reach).cells};
        AttentionMap weights =
            op_locate(&context, op_score(&context, queries, keys, &scope), &filters);
        Tensor out = op_mix(&context, weights, values, 0, 1);
        double change = relative_error(out.data, ordinary.data, ROWS * WIDTH);
        assert_true(reach ? change > 0.1 : change < 1e-6);
    }
    context_close(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_of_location_aware_attention_and_its_guide),
        cmocka_unit_test(gradients_of_hard_chunkwise_and_lookback_attention),
        cmocka_unit_test(expected_stops_are_the_sum_over_every_path),
        cmocka_unit_test(the_mass_survives_1500_frames),
        cmocka_unit_test(chunks_keep_the_mass_even_of_extreme_scores_and_one_key_changes_nothing),
        cmocka_unit_test(zero_filters_give_ordinary_attention),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
