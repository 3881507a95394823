/* Decoding with stops and windows, on keys that say exactly where each head should go. */
#include "ops/attention/alignment.h"
#include "tests/support/models.h"

enum { KEYS = 20, HEADS = 2, WIDTH = HEADS * KEYS, MOST_ROWS = 6, NONE = -1 };

/* Key j is 1 at place j of each head, and so is its value: a head's result is its weights. */
typedef struct {
    float kv[2][KEYS][WIDTH];
    float queries[MOST_ROWS][WIDTH], out[MOST_ROWS][WIDTH];
    int reached[MOST_ROWS];
} Scene;

static void like(Scene *scene, int row, int head, int key, float strength)
{
    if (key != NONE) scene->queries[row][head * KEYS + key] = strength * sqrtf(KEYS);
}

static void track(Scene *scene, int rows, StopRules stops, KeyWindow window)
{
    for (int i = 0; i < WIDTH; i++) scene->kv[0][i % KEYS][i] = scene->kv[1][i % KEYS][i] = 1;
    CrossKv kv = {scene->kv, KEYS, WIDTH, HEADS, .stop_keys = scene->kv[0][0]};
    float trails[TRAIL_ENTRIES][1 + HEADS];
    KvCache cache = {.trails = trails[0], .trail_size = 1 + HEADS};
    int32_t history[MOST_ROWS];
    CacheView views[MOST_ROWS];
    for (int i = 0; i < rows; i++) {
        history[i] = TRAIL_ENTRIES - 5 + 3 * i;
        views[i] = (CacheView){&cache, history, i};
    }
    Tensor queries = {scene->queries[0], NULL, rows, WIDTH};
    Context context = context_open(1, false);
    op_track(&context, &(TrackCall){queries,
                                    {scene->out[0], NULL, rows, WIDTH},
                                    {1, (int[]){0, rows}},
                                    &(const CrossKv *){&kv},
                                    views,
                                    .stop_queries = queries,
                                    .stops = stops,
                                    .windows = &window,
                                    .reached = scene->reached});
    context_close(&context);
}

/* Each row of `liked` and of `expected` has a key for each head. */
static void assert_stops(int spread, int rows, const int (*liked)[HEADS],
                         const int (*expected)[HEADS])
{
    Scene scene = {0};
    for (int i = 0; i < rows * HEADS; i++)
        like(&scene, i / HEADS, i % HEADS, liked[i / HEADS][i % HEADS], 2.1f);
    track(&scene, rows, (StopRules){HEADS, 1, spread}, (KeyWindow){0});
    for (int i = 0; i < rows * HEADS; i++)
        assert_near(scene.out[i / HEADS][i % HEADS * KEYS + expected[i / HEADS][i % HEADS]], 1, 0);
}

TEST(a_head_may_stay_but_never_retreats_and_ends_at_the_last_key)
{
    assert_stops(0, 4, (const int[][HEADS]){{0, 5}, {7, 5}, {3, 6}, {8, NONE}},
                 (const int[][HEADS]){{0, 5}, {7, 5}, {19, 6}, {19, 19}});
}

TEST(heads_that_lead_or_miss_are_held_to_the_others_unless_none_stops)
{
    assert_stops(3, 5, (const int[][HEADS]){{1, 3}, {2, 15}, {NONE, 8}, {9, NONE}, {NONE, NONE}},
                 (const int[][HEADS]){{1, 3}, {2, 5}, {8, 8}, {9, 9}, {19, 19}});
}

TEST(a_scan_stops_at_the_first_even_chance_and_its_chunk_ends_there)
{
    Scene scene = {0};
    for (int head = 0; head < HEADS; head++) {
        like(&scene, 0, head, 4, 1.9f);
        like(&scene, 0, head, 6, 2.1f);
        like(&scene, 0, head, 9, 50);
    }
    track(&scene, 1, (StopRules){HEADS, 3, 0}, (KeyWindow){0});
    double total = exp(1.9) + 1 + exp(2.1);
    const double expected[KEYS] = {[4] = exp(1.9) / total, 1 / total, exp(2.1) / total};
    for (int j = 0; j < KEYS; j++) assert_near(scene.out[0][j], expected[j], 1e-6);
    assert_int_equal(scene.reached[0], 6);
}

TEST(a_window_follows_the_peak_and_hides_the_rest)
{
    static const int peaks[] = {9, 12, 10, 15};
    Scene scene = {0};
    for (int i = 0; i < 4 * HEADS; i++) {
        like(&scene, i / HEADS, i % HEADS, peaks[i / HEADS], 10);
        if (i >= HEADS) like(&scene, i / HEADS, i % HEADS, i % 2 ? 6 : 16, 40);
    }
    track(&scene, 4, (StopRules){0}, (KeyWindow){2, 4, 0, NULL});
    for (int i = 0; i < 4 * HEADS; i++)
        assert_near(scene.out[i / HEADS][i % HEADS * KEYS + peaks[i / HEADS]], 1, 1e-3);
    assert_memory_equal(scene.reached, ((int[]){9, 12, 12, 15}), 4 * sizeof(int));
}

TEST(a_window_moves_on_at_its_pace_from_a_peak_that_would_hold_it)
{
    Scene scene = {0};
    for (int i = 0; i < MOST_ROWS * HEADS; i++) like(&scene, i / HEADS, i % HEADS, 3, 20);
    track(&scene, MOST_ROWS, (StopRules){0}, (KeyWindow){2, 1, 0.8f, NULL});
    assert_memory_equal(scene.reached, ((int[]){3, 3, 4, 5, 6, 7}), sizeof scene.reached);
    assert_near(scene.out[4][3], 1, 1e-6);
    assert_near(scene.out[5][3], 0, 0);
}

TEST(a_window_reaches_across_a_pause)
{
    static const bool pauses[KEYS] = {[3] = true, true, true, true, true, true};
    Scene scene = {0};
    for (int head = 0; head < HEADS; head++) {
        like(&scene, 0, head, 2, 20);
        like(&scene, 1, head, 10, 20);
        like(&scene, 1, head, 11, 40);
    }
    track(&scene, 2, (StopRules){0}, (KeyWindow){1, 3, 0, pauses});
    assert_int_equal(scene.reached[1], 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_head_may_stay_but_never_retreats_and_ends_at_the_last_key),
        cmocka_unit_test(heads_that_lead_or_miss_are_held_to_the_others_unless_none_stops),
        cmocka_unit_test(a_scan_stops_at_the_first_even_chance_and_its_chunk_ends_there),
        cmocka_unit_test(a_window_follows_the_peak_and_hides_the_rest),
        cmocka_unit_test(a_window_moves_on_at_its_pace_from_a_peak_that_would_hold_it),
        cmocka_unit_test(a_window_reaches_across_a_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
