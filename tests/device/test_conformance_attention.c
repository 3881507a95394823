/* Every device against the CPU: attention in training, whole and by way of maps. */
#include "tests/support/trials.h"

enum { QUERY_ROWS = 92, KEY_ROWS = 172 };

/* Their lengths lie on both sides of a warp's, a tile's and two tiles'. */
static const Sequences queries = {3, (const int[]){0, 1, 76, QUERY_ROWS}};
static const Sequences keys = {3, (const int[]){0, 33, 171, KEY_ROWS}};

static Guide make_guide(int heads, const bool *chosen)
{
    static float centres[QUERY_ROWS], widths[QUERY_ROWS];
    for (int row = 0; row < QUERY_ROWS; row++) {
        centres[row] = (float)row * 1.5f;
        widths[row] = row % 7 == 3 ? INFINITY : 20;
    }
    return (Guide){heads, centres, widths, 0.75f, chosen};
}

static const struct {
    int heads, size;
    bool self, causal;
    int context, guided;
    bool chosen, sampled, only_queries, only_values;
} attentions[] = {
    {1, 64, .sampled = true},
    {2, 8, .self = true, .causal = true},
    {1, 24, .self = true, .context = 9},
    {1, 16, .self = true, .causal = true, .context = 70},
    {3, 8, .guided = 2},
    {2, 16, .guided = 2, .chosen = true, .only_queries = true},
    {2, 3, .only_values = true},
    {1, 72, .guided = 1, .sampled = true},
};

static void attention(Trial *trial, int variant)
{
    __typeof__(attentions[0]) shape = attentions[variant];
    static const SampledKeys sampled[] = {{0}, {100, 8}, {0, 2}};
    trial->lenient = true;
    double charge = 0;
    AttentionScope scope = {shape.self ? keys : queries,
                            keys,
                            shape.heads,
                            shape.causal,
                            shape.context,
                            make_guide(shape.guided, shape.chosen ? (bool[]){false, true} : NULL),
                            &charge,
                            .sampled = shape.sampled ? sampled : NULL};
    int width = shape.heads * shape.size;
    Tensor q = trial_input(trial, shape.self ? KEY_ROWS : QUERY_ROWS, width, 2, !shape.only_values);
    Tensor k = trial_input(trial, KEY_ROWS, width, 2, !shape.only_values && !shape.only_queries);
    Tensor v = trial_input(trial, KEY_ROWS, width, 1, !shape.only_queries);
    Tensor out = op_attention(&trial->context, q, k, v, &scope);
    trial_note_number(trial, "the guide's charge", charge);
    trial_finish(trial, out);
}

/* In each of the last two variants, one relative operand alone wants a gradient. */
static void relative_attention(Trial *trial, int variant)
{
    enum { LONGEST = 138 };
    int heads = variant ? 2 : 1, width = variant ? 16 : 40;
    Tensor plain[3];
    for (int i = 0; i < 3; i++) plain[i] = trial_input(trial, KEY_ROWS, width, 1, variant < 2);
    AttentionScope scope = {keys, keys, heads, .context = variant == 1 ? 9 : 0};
    scope.relative.queries = trial_input(trial, KEY_ROWS, width, 2, variant != 3);
    scope.relative.distances =
        trial_input(trial, 2 * (LONGEST + variant) - 1, width, 2, variant != 2);
    trial_finish(trial, op_attention(&trial->context, plain[0], plain[1], plain[2], &scope));
}

TEST(whole_attention)
{
    conform(attention, COUNT_OF(attentions));
    conform(relative_attention, 4);
}

/* ---- Maps, whose cells beyond a sequence's keys mean nothing, so they are seen through a mix ----
 */

enum { HEADS = 2, WIDTH = 6, TEXT_ROWS = 14, AUDIO_ROWS = 103 };

static const Sequences texts = {3, (const int[]){0, 1, 10, TEXT_ROWS}};
static const Sequences audio = {3, (const int[]){0, 32, 102, AUDIO_ROWS}};

static AttentionMap score(Trial *trial, int heads)
{
    Tensor q = trial_input(trial, TEXT_ROWS, WIDTH, 2, true);
    Tensor k = trial_input(trial, AUDIO_ROWS, WIDTH, 2, true);
    return op_score(&trial->context, q, k, &(AttentionScope){texts, audio, .heads = heads});
}

static void mix(Trial *trial, AttentionMap weights, float head_drop)
{
    Tensor values = trial_input(trial, AUDIO_ROWS, WIDTH, 1, true);
    trial_finish(trial, op_mix(&trial->context, weights, values, head_drop, 1));
}

static void score_and_mix(Trial *trial, int variant)
{
    AttentionMap scores = score(trial, variant ? WIDTH : 1);
    double charge = 0;
    op_guide_map(&trial->context, scores, make_guide(variant ? 4 : 1, NULL), &charge);
    trial_note_number(trial, "the guide's charge", charge);
    mix(trial, scores, variant ? 0.5f : 0);
}

static void locate(Trial *trial, int variant)
{
    Weight filters = {.values = trial_input(trial, HEADS, variant ? 35 : 3, 0.25f, true)};
    mix(trial, op_locate(&trial->context, score(trial, HEADS), &filters), 0);
}

TEST(maps_guides_and_filters)
{
    conform(score_and_mix, 2);
    conform(locate, 2);
}

static AttentionMap expect_stops(Trial *trial, int heads, StopTraining training)
{
    StopCharges charges = {0};
    AttentionMap stops = op_expect_stops(&trial->context, score(trial, heads), training, &charges);
    trial_note_number(trial, "the quantity's charge", charges.quantity);
    trial_note_number(trial, "the targets' charge", charges.target);
    return stops;
}

static void stops(Trial *trial, int variant)
{
    static const int targets[TEXT_ROWS] = {31, 0, 5, 5, -1, 40, 41, 66, 69, 70, 0, 0, 0, 1};
    StopTraining trained = {1.5f, 0, 0.5f, targets, 0.25f};
    mix(trial, expect_stops(trial, HEADS, variant ? trained : (StopTraining){0}), 0);
}

static void chunks(Trial *trial, int variant)
{
    AttentionMap ends = expect_stops(trial, variant ? 1 : HEADS, (StopTraining){0});
    int width = (int[]){4, 1, INT32_MAX}[variant];
    mix(trial, op_chunk(&trial->context, ends, score(trial, HEADS), width), 0);
}

TEST(stops_and_chunks)
{
    conform(stops, 2);
    conform(chunks, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_attention),
        cmocka_unit_test(maps_guides_and_filters),
        cmocka_unit_test(stops_and_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
