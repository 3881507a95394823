#include "tests/transcribe/results.h"
#include "transcribe/timing/words.h"

/* Token i starts at frames[i], or else at 10 i, and has probability 1 / (i + 1). The segments last
 * until the next call. */
static const Segment *attach(const char *script, const int *frames, int window_frames)
{
    static SegmentQueue queue;
    segments_free(&queue);
    const Model *model = random_whisper(false);
    Window window = {.settings = options_of("word-times"), .mel.count = window_frames};
    DecodeResult result = {{hypothesis_of(script)}, .count = 1};
    Coverage all = {result.hypotheses[0].length, .frames = window_frames};
    Error error;
    assert_ok(segments_from_result(model, &window, &result, all, &queue, &error), error);
    Alignment alignment = {0};
    words_list_tokens(model, &queue, &alignment);
    for (int i = 0; i <= alignment.count; i++) {
        alignment.frames[i] = frames ? frames[i] : 10 * i;
        alignment.probabilities[i] = 1 / (float)(i + 1);
    }
    assert_ok(words_attach(model, &window, &alignment, &queue, &error), error);
    return queue.first;
}

static const char *list_words(const Segment *segment, bool timed)
{
    static Buffer listing;
    buffer_truncate(&listing, 0);
    for (; segment; segment = segment->next) {
        for (const asr_word *word = segment->public.words; word; word = word->next) {
            buffer_printf(&listing, "%s%s", listing.size ? "|" : "", word->text);
            if (timed) buffer_printf(&listing, " %g-%g", word->start, word->end);
        }
    }
    return buffer_text(&listing);
}

/* `expected` is the text, with a bar between words. */
static void assert_words(const char *expected)
{
    char script[MAX_HYPOTHESIS_LENGTH] = "<0>", *end = script + 3;
    for (const char *at = expected; *at; at++) {
        if (*at != '|') *end++ = *at;
    }
    assert_string_equal(list_words(attach(script, NULL, 3000), false), expected);
}

TEST(punctuation_joins_the_word_that_it_touches)
{
    assert_words(" Well,| \"it's| (twenty-one)| 3.5%\"!");
    assert_words(" ¿Qué| pasó?");
    assert_words(" ...");
    assert_words(" Quoi ?| Il| dit :| « oui »| et| -5 ?");
}

TEST(chinese_splits_by_whole_characters)
{
    assert_words("你|好，|《世|界》|iPhone|で|す。");
    assert_words(" 안녕| 하세요");
    assert_words(" hi| 😀| 世");
}

TEST(a_combining_mark_stays_with_its_letter)
{
    assert_words("กิ|น|ข้|า|ว");
    assert_words("か\u3099|葛\U000e0100|ok");
}

TEST(a_broken_character_is_replaced_within_its_word)
{
    assert_string_equal(list_words(attach("<0> a\xe4\xb8 b\x80<1>", NULL, 3000), false),
                        " a\uFFFD| b\uFFFD");
}

TEST(times_and_probabilities_leave_out_punctuation)
{
    const Segment *segment = attach("<0> ab, cd<1><1> ef<2>", NULL, 3000);
    assert_string_equal(list_words(segment, true), " ab, 0.1-0.3| cd 0.5-0.7| ef 0.8-1");
    assert_near(segment->public.words->probability, (1 / 2.0 + 1 / 3.0) / 2, 1e-6);
}

TEST(a_pause_is_taken_out_of_the_words_at_a_boundary)
{
    const int frames[] = {0, 500, 520, 540, 560, 1500};
    assert_string_equal(list_words(attach("<0>@@@@@<20>", frames, 3000), true),
                        " a 4.6-5| a 5-5.2| a 5.2-5.4| a 5.4-5.6| a 5.6-6");
}

TEST(any_words_spell_the_text_in_order_inside_the_window)
{
    const char *parts[] = {" ",  " ",  "a",      "b",      ",",       "(",
                           "世", "。", "\u0e01", "\u0e34", "x<1><1>y"};
    for (int trial = 0; trial < 300; trial++) {
        Buffer script = {0};
        buffer_append_text(&script, "<0>z");
        for (int i = 0; i < trial % 40; i++)
            buffer_append_text(&script, parts[random_below(trial, i, COUNT_OF(parts))]);
        int frames[MAX_HYPOTHESIS_LENGTH] = {0}, window = 100 + trial;
        for (int i = 1; i < MAX_HYPOTHESIS_LENGTH; i++)
            frames[i] = MIN(frames[i - 1] + random_below(~trial, i, 3) * 4, window);
        double time = 0;
        for (const Segment *s = attach(script.data, frames, window); s; s = s->next) {
            const char *text = s->public.text;
            for (const asr_word *word = s->public.words; word; word = word->next) {
                assert_false(strncmp(text, word->text, strlen(word->text)));
                text += strlen(word->text);
                assert_true(word->start >= time && word->end > word->start);
                time = word->end;
            }
            assert_string_equal(text, "");
        }
        assert_true(time <= window / 100.0);
        buffer_free(&script);
    }
}

enum { MOST_ROWS = 6, MOST_COLUMNS = 7 };

typedef struct {
    float gains[MOST_ROWS * MOST_COLUMNS];
    int rows, columns, entries[MOST_ROWS], best_entries[MOST_ROWS];
    double best;
} Paths;

static void try_paths(Paths *paths, int row, int column, double total)
{
    total += paths->gains[row * paths->columns + column];
    bool right = column + 1 < paths->columns, down = row + 1 < paths->rows;
    if (!right && !down && total > paths->best) {
        paths->best = total;
        memcpy(paths->best_entries, paths->entries, sizeof paths->entries);
    }
    if (right) try_paths(paths, row, column + 1, total);
    for (int next = column; down && next <= column + right; next++) {
        paths->entries[row + 1] = next;
        try_paths(paths, row + 1, next, total);
    }
}

TEST(warping_finds_the_best_of_all_paths)
{
    for (int trial = 0; trial < 5 * MOST_ROWS * MOST_COLUMNS; trial++) {
        Paths paths = {
            .rows = 1 + trial % MOST_ROWS, .columns = 1 + trial % MOST_COLUMNS, .best = -INFINITY};
        for (size_t i = 0; i < COUNT_OF(paths.gains); i++) paths.gains[i] = random_value(trial, i);
        try_paths(&paths, 0, 0, 0);
        int entries[MOST_ROWS];
        warp_path(paths.gains, paths.rows, paths.columns, entries);
        assert_memory_equal(entries, paths.best_entries, paths.rows * sizeof *entries);
    }
}

TEST(a_tie_moves_only_the_frame)
{
    int entries[3];
    warp_path((float[12]){0}, 3, 4, entries);
    assert_memory_equal(entries, ((int[]){0, 0, 0}), sizeof entries);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(punctuation_joins_the_word_that_it_touches),
        cmocka_unit_test(chinese_splits_by_whole_characters),
        cmocka_unit_test(a_combining_mark_stays_with_its_letter),
        cmocka_unit_test(a_broken_character_is_replaced_within_its_word),
        cmocka_unit_test(times_and_probabilities_leave_out_punctuation),
        cmocka_unit_test(a_pause_is_taken_out_of_the_words_at_a_boundary),
        cmocka_unit_test(any_words_spell_the_text_in_order_inside_the_window),
        cmocka_unit_test(warping_finds_the_best_of_all_paths),
        cmocka_unit_test(a_tie_moves_only_the_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
