/* Portable C's int8 product, against the exact one and the error that rounding allows. */
#include "tests/kernels/portable.h"

enum { COLUMNS = 13, DEEPEST = 300, BLOCKS = howmany(DEEPEST, BLOCK_DEPTH) };
static const int depths[] = {1, 5, 16, 17, 127, 128, 129, DEEPEST};

static void *pack_panel(const float *weights, int depth, bool centred)
{
    void *panel = aligned_alloc(64, panel_size(depth));
    portable().pack(&(PanelSource){weights, depth, 1, COLUMNS, depth, centred}, panel);
    return panel;
}

/* The coarsest step that a column of this size may get: when a whole group is as large. */
static double weight_step(double size)
{
    return size * DEPTH_STEP / 2 / GROUP_LIMIT;
}

TEST(a_row_is_within_half_a_step_of_its_own_block)
{
    float x[DEEPEST];
    RowBlock row[BLOCKS];
    fill_uniform(x, DEEPEST, 4, 5);
    x[0] = -1000;
    portable().quantize(x, DEEPEST, row);
    for (int i = 0; i < DEEPEST; i++) {
        const RowBlock *block = &row[i / BLOCK_DEPTH];
        assert_within(block->extra + (double)block->scale * block->values[i % BLOCK_DEPTH], x[i],
                      (i < BLOCK_DEPTH ? 1005 : 1) * 0.501 / 255);
    }
}

TEST(the_product_is_exact_but_for_the_rounding_of_its_operands)
{
    for (size_t d = 0; d < COUNT_OF(depths); d++) {
        int depth = depths[d];
        float x[DEEPEST], weights[COLUMNS * DEEPEST], column[DEEPEST], out[PANEL_COLUMNS];
        RowBlock row[BLOCKS];
        fill_uniform(x, depth, -1, 3);
        fill_uniform(weights, COLUMNS * depth, -1, 1);
        void *panel = pack_panel(weights, depth, false);
        portable().quantize(x, depth, row);
        portable().multiply(row, 1, panel, 1, depth, out, 0);
        for (int c = 0; c < COLUMNS; c++) {
            double exact = 0, of_rounded = 0, variance = 0;
            unpack_column(panel, c, depth, column);
            for (int i = 0; i < depth; i++) {
                const RowBlock *block = &row[i / BLOCK_DEPTH];
                double weight = weights[c * depth + i];
                assert_within(column[i], weight, weight_step(1) / 2);
                exact += x[i] * weight;
                of_rounded += column[i] * (block->extra +
                                           (double)block->scale * block->values[i % BLOCK_DEPTH]);
                variance += (pow(x[i] * weight_step(1), 2) + pow(weight * 4 / 255, 2)) / 12;
            }
            assert_within(out[c], of_rounded, 1e-6 * depth);
            assert_within(out[c], exact, 3 * sqrt(variance));
        }
        for (int c = COLUMNS; c < PANEL_COLUMNS; c++) assert_within(out[c], 0, 0);
        free(panel);
    }
}

TEST(centred_values_lose_nothing_to_their_offset)
{
    for (size_t d = 0; d < COUNT_OF(depths); d++) {
        int depth = depths[d];
        float scores[DEEPEST], values[COLUMNS * DEEPEST], out[PANEL_COLUMNS];
        double weights[DEEPEST];
        RowBlock row[BLOCKS];
        fill_uniform(scores, depth, -4, 4);
        fill_uniform(values, COLUMNS * depth, 99, 101);
        /* Each block has its own offset, so its share of the softmax matters. */
        for (int i = 0; i < COLUMNS * depth; i++)
            values[i] += i % depth < BLOCK_DEPTH ? 0.0f : 2.0f;
        void *panel = pack_panel(values, depth, true);
        portable().quantize_softmax(scores, depth, 0.5f, row);
        portable().multiply(row, 1, panel, 1, depth, out, 0);
        exact_softmax(scores, depth, 0.5, weights);
        for (int c = 0; c < COLUMNS; c++) {
            double exact = 0;
            for (int i = 0; i < depth; i++) exact += weights[i] * values[c * depth + i];
            assert_within(out[c], exact, weight_step(1) / 2);
        }
        free(panel);
    }
}

TEST(a_quantised_softmax_sums_to_one_and_keeps_its_faint_blocks)
{
    float scores[DEEPEST];
    double wanted[DEEPEST], total = 0;
    RowBlock row[BLOCKS];
    fill_uniform(scores, BLOCK_DEPTH, -22, -20);
    fill_uniform(scores + BLOCK_DEPTH, DEEPEST - BLOCK_DEPTH, 0, 2);
    portable().quantize_softmax(scores, DEEPEST, 0.5f, row);
    exact_softmax(scores, DEEPEST, 0.5, wanted);
    for (int i = 0; i < DEEPEST; i++) {
        const RowBlock *block = &row[i / BLOCK_DEPTH];
        double weight = (double)block->scale * block->values[i % BLOCK_DEPTH];
        assert_within(weight, wanted[i], wanted[i] * M_E / 255);
        total += weight;
    }
    assert_within(total, 1, 1e-6);
}

static void expect_groups_to_fit(const PanelBlock *block, int column)
{
    for (int step = 0; step < BLOCK_DEPTH / 4; step += DEPTH_STEP / 4) {
        int sums[2][2] = {{0}};
        for (int i = 0; i < DEPTH_STEP; i++) {
            int value = (int)block->values[step + i / 4][column][i % 4];
            sums[i % 4 / 2][value > 0] += value;
        }
        for (int pair = 0; pair < 2; pair++) {
            assert_true(255 * sums[pair][0] >= INT16_MIN && 255 * sums[pair][1] <= INT16_MAX);
        }
    }
}

/* Values of nearly one size can all round the same way, which is the worst case. */
TEST(no_row_can_overflow_a_groups_16_bit_sum)
{
    float weights[COLUMNS * BLOCK_DEPTH];
    for (int round = 0; round < 200; round++) {
        double sign = round % 2 ? 1 : -1;
        fill_uniform(weights, COLUMNS * BLOCK_DEPTH, sign * (1 - pow(round / 140.0, 2)), sign);
        PanelBlock *block = pack_panel(weights, BLOCK_DEPTH, false);
        for (int c = 0; c < COLUMNS; c++) expect_groups_to_fit(block, c);
        free(block);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_within_half_a_step_of_its_own_block),
        cmocka_unit_test(the_product_is_exact_but_for_the_rounding_of_its_operands),
        cmocka_unit_test(centred_values_lose_nothing_to_their_offset),
        cmocka_unit_test(a_quantised_softmax_sums_to_one_and_keeps_its_faint_blocks),
        cmocka_unit_test(no_row_can_overflow_a_groups_16_bit_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
