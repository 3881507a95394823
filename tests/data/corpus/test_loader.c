#include "base/random.h"
#include "data/corpus/diagonal.h"
#include "frontend/features/log_mel.h"
#include "tests/data/rows.h"
#include "tests/frontend/audio/recordings.h"
#include "text/tokenizer/vocabulary.h"

/* Row r says one letter, 'A' + r, from one to three times. It has quiet noise, with a click and
 * then a stretch of loud noise. */
enum { ROWS = 24, BINS = 16, FIRST_LETTER = FIRST_TEXT_TOKEN + 1, QUIET_FRAMES = 20 };

static Corpus corpus;
static Tokenizer *tokenizer;

static const LoaderSettings plain = {
    .bins = BINS, .batch_seconds = 4, .augment = true, .longest_seconds = 3, .longest_tokens = 100};
static const LoaderSettings full = {BINS, 4, true, 0.1, 0.5, 3, 100, 2, 4, 2, 10, .seed = 7};

static int frames_of(int row)
{
    return 60 + 4 * row;
}

static Buffer recording(int row)
{
    int count = frames_of(row) * MEL_HOP, quiet = QUIET_FRAMES * MEL_HOP;
    Buffer bytes = wav_header((WavFormat){3, 1, RATE, 32, 4}, (size_t)count);
    for (int i = 0; i < count; i++) {
        bool loud = (i >= quiet && i < count - quiet) || (i >= 500 && i < 520);
        float sample =
            (float)(random_uniform((uint64_t)row, (uint64_t)i) - 0.5) * (loud ? 1 : 0.02F);
        buffer_append(&bytes, &sample, sizeof sample);
    }
    return bytes;
}

static int open_corpus(void **state)
{
    Buffer text = {0}, json = {0};
    buffer_append_text(&text, "audio\ttext\n");
    for (int row = 0; row < ROWS; row++) {
        char name[] = "?.wav", letter = name[0] = (char)('A' + row);
        save(name, recording(row));
        buffer_printf(&text, "%s\t%.*s\n", name, 1 + row % 3, (char[]){letter, letter, letter});
    }
    Error error;
    CorpusRules rules = {.longest_seconds = 3, .longest_text = 10};
    assert_ok(corpus_open(&corpus, scratch_text("m.tsv", text.data), &rules, &error), error);
    const char *alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    assert_ok(vocabulary_learn(&alphabet, 1, 0, &json, &error), error);
    tokenizer = tokenizer_load(scratch_text("tokenizer.json", json.data), &error);
    assert_ok(tokenizer, error);
    buffer_free(&text);
    buffer_free(&json);
    return enter_scratch_folder(state);
}

static Loader *create(LoaderSettings settings)
{
    Error error;
    Loader *loader = loader_create(&corpus, tokenizer, &settings, &error);
    assert_ok(loader, error);
    return loader;
}

static int start(Loader *loader, int epoch, int first)
{
    Error error;
    int count = 0;
    assert_ok(loader_start_epoch(loader, epoch, first, &count, &error), error);
    return count;
}

static const Examples *next(Loader *loader)
{
    Error error;
    const Examples *batch = loader_next(loader, &error);
    assert_ok(batch, error);
    return batch;
}

typedef struct {
    int count, rows[ROWS], frames, tokens;
    const float *mel;
    FrameRange speech[ROWS]; /* of each, within the row */
} Example;

/* Finds its rows from its tokens, which must be whole texts, each after a space. */
static Example example_at(const Examples *batch, int i)
{
    Example example = {.frames = batch->frame_offsets[i + 1] - batch->frame_offsets[i],
                       .tokens = batch->token_offsets[i + 1] - batch->token_offsets[i],
                       .mel = batch->mel + (size_t)batch->frame_offsets[i] * BINS};
    const int32_t *token = batch->tokens + batch->token_offsets[i], *end = token + example.tokens;
    for (int before = 0; token < end;) {
        const TokenPlace *places = batch->places + (token - batch->tokens);
        assert_int_equal(*token++, FIRST_TEXT_TOKEN);
        int row = example.rows[example.count++] = *token - FIRST_LETTER;
        for (int n = 0; n <= row % 3; n++) assert_int_equal(*token++, FIRST_LETTER + row);
        float each = places[1].centre - places[0].centre, begin = places[0].centre - each / 2;
        FrameRange speech = {(int)lroundf(begin),
                             (int)lroundf(begin + each * (float)(2 + row % 3))};
        assert_true(0 <= speech.begin && speech.begin < speech.end && speech.end <= example.frames);
        example.speech[example.count - 1] =
            (FrameRange){speech.begin - before, speech.end - before};
        before += frames_of(row);
    }
    assert_ptr_equal(token, end);
    return example;
}

/* The features are those that recognition would compute for each piece alone. */
static void assert_unchanged(Example example)
{
    Error error;
    LogMel *mel = log_mel_create(mel_config_usual(BINS), &error);
    Buffer expected = {0};
    for (int i = 0; i < example.count; i++) {
        Buffer bytes = recording(example.rows[i]);
        size_t at = expected.size;
        log_mel_push(mel, (float *)(bytes.data + WAV_HEADER), (bytes.size - WAV_HEADER) / 4,
                     &expected);
        log_mel_finish(mel, &expected);
        log_mel_centre((float *)(expected.data + at), frames_of(example.rows[i]), BINS);
        buffer_free(&bytes);
    }
    assert_int_equal(expected.size, sizeof(float) * BINS * (size_t)example.frames);
    assert_memory_equal(example.mel, expected.data, expected.size);
    buffer_free(&expected);
    log_mel_free(mel);
}

static uint64_t digest(const Examples *batch)
{
    size_t count = (size_t)batch->count;
    uint64_t hash = random_mix_bytes(0, batch->frame_offsets, (count + 1) * sizeof(int));
    hash = random_mix_bytes(hash, batch->token_offsets, (count + 1) * sizeof(int));
    hash = random_mix_bytes(hash, batch->places,
                            (size_t)batch->token_offsets[count] * sizeof(TokenPlace));
    hash = random_mix_bytes(hash, batch->tokens,
                            (size_t)batch->token_offsets[count] * sizeof(int32_t));
    return random_mix_bytes(hash, batch->mel,
                            (size_t)batch->frame_offsets[count] * BINS * sizeof(float));
}

TEST(without_augmentation_rows_come_unchanged_and_in_order)
{
    LoaderSettings settings = full;
    settings.augment = false;
    Loader *loader = create(settings);
    int row = 0;
    for (int left = start(loader, 3, 0); left; left--) {
        const Examples *batch = next(loader);
        for (int i = 0; i < batch->count; i++) {
            Example example = example_at(batch, i);
            assert_int_equal(example.count, 1);
            assert_int_equal(example.rows[0], row++);
            assert_unchanged(example);
        }
    }
    assert_int_equal(row, ROWS);
    Error error;
    assert_null(loader_next(loader, &error));
    assert_contains(error.message, "no batch is left");
    loader_free(loader);
}

TEST(joined_pieces_keep_their_own_features_and_diagonals)
{
    LoaderSettings settings = plain;
    settings.join = 0.5;
    Loader *loader = create(settings);
    int joined = 0;
    for (int left = start(loader, 0, 0); left; left--) {
        const Examples *batch = next(loader);
        for (int i = 0; i < batch->count; i++) {
            Example example = example_at(batch, i);
            joined += example.count > 1;
            assert_unchanged(example);
            for (int j = 0; j < example.count; j++) {
                assert_in_range(example.speech[j].begin, QUIET_FRAMES - 7, QUIET_FRAMES);
                assert_in_range(frames_of(example.rows[j]) - example.speech[j].end,
                                QUIET_FRAMES - 7, QUIET_FRAMES);
            }
        }
    }
    assert_true(joined >= 3);
    loader_free(loader);
}

TEST(the_diagonal_has_the_pace_that_the_lengths_of_the_rows_show)
{
    Utterance rows[] = {{.text = "A BCD"}, {.text = "A B C"}, {.text = "ABCDEFG"}, {.text = "AB"}};
    static const struct {
        double seconds[4];
        float centres[6]; /* of the first row, over 24 frames */
    } cases[] = {
        {{2.5, 3.5, 1.5, 1.5}, {3, 9, 13.5f, 16.5f, 19.5f, 22.5f}},      /* by the word */
        {{7, 7, 9, 4}, {2, 6, 10, 14, 18, 22}},                          /* by the token */
        {{13, 16, 12, 7}, {2.5f, 7.5f, 11.75f, 15.25f, 18.75f, 22.25f}}, /* 3 a word, 1 a token */
        {{1, 1, 1, 1}, {2, 6, 10, 14, 18, 22}},
    };
    Error error;
    RowTokens all;
    assert_ok(
        row_tokens_init(&all, &(Manifest){rows, COUNT_OF(rows), {0}}, tokenizer, &plain, &error),
        error);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer places = {0};
        diagonal_place(&all, 0, diagonal_fit(&all, cases[i].seconds), (FrameRange){10, 34}, 1,
                       &places);
        assert_int_equal(places.size, 6 * sizeof(TokenPlace));
        for (int j = 0; j < 6; j++)
            assert_float_equal(((TokenPlace *)places.data)[j].centre, 10 + cases[i].centres[j],
                               1e-4);
        buffer_free(&places);
    }
    row_tokens_free(&all);
}

TEST(masks_only_zero_values_and_leave_the_places)
{
    LoaderSettings unmasked = full;
    unmasked.frequency_masks = unmasked.time_mask_width = 0;
    Loader *with = create(full), *without = create(unmasked);
    int zeroed = 0, total = 0;
    start(without, 0, 0);
    for (int left = start(with, 0, 0); left; left--) {
        const Examples *masked = next(with), *whole = next(without);
        assert_memory_equal(masked->places, whole->places,
                            sizeof(TokenPlace) * (size_t)whole->token_offsets[whole->count]);
        for (int i = 0; i < whole->frame_offsets[whole->count] * BINS; i++, total++) {
            assert_true(masked->mel[i] == whole->mel[i] || masked->mel[i] == 0);
            zeroed += masked->mel[i] == 0;
        }
    }
    /* Two bands of 2 in 16 bins, and 10 frames in 100, less their overlaps. */
    assert_in_range(100 * zeroed / total, 22, 38);
    loader_free(with);
    loader_free(without);
}

TEST(each_row_is_heard_at_three_speeds)
{
    LoaderSettings settings = plain;
    settings.speed = 0.1;
    Loader *loader = create(settings);
    int heard[ROWS] = {0};
    for (int epoch = 0; epoch < 30; epoch++) {
        for (int left = start(loader, epoch, 0); left; left--) {
            const Examples *batch = next(loader);
            for (int i = 0; i < batch->count; i++) {
                Example example = example_at(batch, i);
                int row = example.rows[0], speed = 9;
                while (speed < 12 && example.frames != frames_of(row) * 10 / speed) speed++;
                heard[row] |= 1 << (speed - 9);
            }
        }
    }
    for (int row = 0; row < ROWS; row++) assert_int_equal(heard[row], 7);
    loader_free(loader);
}

static void assert_epoch(Loader *loader, const LoaderSettings *settings, int epoch)
{
    int heard[ROWS] = {0}, batches = start(loader, epoch, 0);
    assert_int_equal(batches, (int)fmin(ceil(25.44 / settings->batch_seconds), ROWS));
    for (; batches; batches--) {
        const Examples *batch = next(loader);
        assert_true(batch->count > 0);
        assert_true(batch->frame_offsets[batch->count] <=
                    100 * (1.1 * settings->batch_seconds + settings->longest_seconds));
        for (int i = 0; i < batch->count; i++) {
            Example example = example_at(batch, i);
            assert_true(example.frames <= 100 * settings->longest_seconds);
            assert_true(example.tokens <= settings->longest_tokens);
            for (int n = 0; n < example.count; n++) heard[example.rows[n]]++;
        }
    }
    for (int row = 0; row < ROWS; row++) assert_int_equal(heard[row], 1);
}

TEST(every_epoch_has_each_row_once_in_as_many_batches_and_within_the_limits)
{
    for (uint64_t seed = 0; seed < 24; seed++) {
        LoaderSettings settings = full;
        settings.seed = seed;
        settings.batch_seconds = (double[]){0.1, 1.3, 2, 4, 9, 100}[seed % 6];
        settings.join = seed < 12 ? 1 : random_uniform(seed, 0);
        settings.longest_seconds = 1.52 + (seed % 4 ? 4 * random_uniform(seed, 1) : 0);
        settings.longest_tokens = 4 + (int)(random_mix(seed, 2) % 12);
        Loader *loader = create(settings);
        for (int epoch = 0; epoch < 5; epoch++) assert_epoch(loader, &settings, epoch);
        loader_free(loader);
    }
}

TEST(batches_group_similar_lengths_and_come_in_any_order)
{
    Loader *loader = create(plain);
    int distance = 0, pairs = 0, short_first = 0;
    for (int epoch = 0; epoch < 100; epoch++) {
        for (int b = 0, count = start(loader, epoch, 0); b < count; b++) {
            const Examples *batch = next(loader);
            short_first += b == 0 && example_at(batch, 0).rows[0] < ROWS / 2;
            for (int i = 1; i < batch->count; i++, pairs++)
                distance += abs(example_at(batch, i).rows[0] - example_at(batch, i - 1).rows[0]);
        }
    }
    /* Rows would be 1 apart if sorted, and 8.3 if not at all. */
    assert_in_range(10 * distance / pairs, 30, 72);
    assert_in_range(short_first, 25, 65);
    loader_free(loader);
}

TEST(a_batch_has_the_same_bits_wherever_loading_starts_and_whatever_is_cached)
{
    enum { BATCHES = 7 };
    Loader *loader = create(full);
    uint64_t digests[4][BATCHES];
    for (int epoch = 0; epoch < 4; epoch++) {
        assert_int_equal(start(loader, epoch, 0), BATCHES);
        for (int b = 0; b < BATCHES; b++) digests[epoch][b] = digest(next(loader));
    }
    assert_true(digests[2][0] != digests[3][0]);
    for (int first = 0; first <= BATCHES; first++) {
        LoaderSettings settings = full;
        settings.cache_bytes = 1 + 30000 * (size_t)first;
        Loader *resumed = create(settings);
        start(resumed, 0, 0); /* abandoned */
        start(resumed, 3, first);
        for (int b = first; b < BATCHES; b++) assert_true(digest(next(resumed)) == digests[3][b]);
        loader_free(resumed);
    }
    loader_free(loader);

    LoaderSettings reseeded = full;
    reseeded.seed++;
    loader = create(reseeded);
    start(loader, 3, 0);
    assert_true(digest(next(loader)) != digests[3][0]);
    loader_free(loader);
}

TEST(a_text_beyond_the_limit_is_refused_by_line)
{
    Error error;
    LoaderSettings settings = plain;
    settings.longest_tokens = 3;
    assert_null(loader_create(&corpus, tokenizer, &settings, &error));
    assert_contains(error.message, "m.tsv:4: the text has 4 tokens");
}

TEST(a_recording_that_changes_fails_its_batch_unless_it_is_cached)
{
    LoaderSettings settings = plain;
    settings.augment = false;
    Loader *cached = create(settings);
    settings.cache_bytes = 1;
    Loader *streamed = create(settings), *both[] = {cached, streamed};
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++) {
            for (int left = start(both[i], 0, 0) - (round && i); left; left--) next(both[i]);
        }
        if (!round) save("X.wav", recording(0));
    }
    Error error;
    assert_null(loader_next(streamed, &error));
    assert_contains(error.message, "m.tsv:25: ");
    assert_contains(error.message, "X.wav: shorter than when it was checked");
    save("X.wav", recording(ROWS - 1));
    loader_free(cached);
    loader_free(streamed);
}

static int free_corpus(void **state)
{
    (void)state;
    corpus_free(&corpus);
    tokenizer_free(tokenizer);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_augmentation_rows_come_unchanged_and_in_order),
        cmocka_unit_test(joined_pieces_keep_their_own_features_and_diagonals),
        cmocka_unit_test(the_diagonal_has_the_pace_that_the_lengths_of_the_rows_show),
        cmocka_unit_test(masks_only_zero_values_and_leave_the_places),
        cmocka_unit_test(each_row_is_heard_at_three_speeds),
        cmocka_unit_test(every_epoch_has_each_row_once_in_as_many_batches_and_within_the_limits),
        cmocka_unit_test(batches_group_similar_lengths_and_come_in_any_order),
        cmocka_unit_test(a_batch_has_the_same_bits_wherever_loading_starts_and_whatever_is_cached),
        cmocka_unit_test(a_text_beyond_the_limit_is_refused_by_line),
        cmocka_unit_test(a_recording_that_changes_fails_its_batch_unless_it_is_cached),
    };
    return cmocka_run_group_tests(tests, open_corpus, free_corpus);
}
