/* Live text from encoders that are limited to chunks. The speech detector passes over tones, so
 * these models learn four synthetic words. */
#include "tests/cli/train_test.h"

#define CHUNKED                                                                                    \
    TRAIN "encoder_chunk=4 encoder_context=8 window_seconds=8 vocabulary=40 join=0 average=1 "     \
          "valid_every=100 "

static const char *const spoken[] = {"one", "two", "four", "nine"};
static Buffer sounds[COUNT_OF(spoken)];

static void say(const char *file, const int *words, int count, Buffer *text)
{
    Buffer samples = {0};
    for (int i = 0; i < count; i++) {
        buffer_append(&samples, sounds[words[i]].data, sounds[words[i]].size);
        if (text) buffer_printf(text, " %s", spoken[words[i]]);
    }
    samples_file(file, &samples);
    buffer_free(&samples);
}

static int prepare(void **state)
{
    (void)state;
    prepare_tones(0);
    for (size_t i = 0; i < COUNT_OF(spoken); i++) {
        Error error;
        SUCCEED("espeak-ng --stdout %s | ffmpeg -v error -y -i - -t 0.45 -ar 16000 -f f32le word",
                spoken[i]);
        assert_ok(file_read(scratch_path("word"), SIZE_MAX / 2, &sounds[i], &error), error);
    }
    Buffer table = {0};
    buffer_append_text(&table, "audio\ttext\n");
    for (int row = 0; row < 80; row++) {
        int words[5], count = 1 + row % 5;
        for (int i = 0; i < count; i++)
            words[i] = ((i ? words[i - 1] : row / 5) + 1 + random_below(row, i, 3)) % 4;
        char file[32];
        snprintf(file, sizeof file, "words-%d.wav", row);
        buffer_printf(&table, "%s\t", file);
        say(file, words, count, &table);
        buffer_append_text(&table, "\n");
    }
    scratch_text("train.tsv", table.data);
    buffer_free(&table);
    say("live.wav", (int[]){0, 1, 2, 3, 1, 3, 0, 2}, 8, NULL);
    SUCCEED("head -n 5 train.tsv >valid.tsv && ffmpeg -v error -i live.wav -f s16le live.pcm");
    return 0;
}

/* The speech has no pause, so only a model that streams can commit before its end. */
static void assert_streams(const char *model)
{
    const char *lines =
        SUCCEED(ASR "stream -m %s --beam 1 --interval 0.3 --word-times -f json <live.pcm", model)
            .out;
    Buffer text = {0};
    int commits = 0;
    for (double heard_to = 0; *lines; lines = strchr(lines, '\n') + 1, commits++) {
        json_t *commit = json_loads(lines, JSON_DISABLE_EOF_CHECK, NULL);
        const char *words = NULL;
        double start = NAN, end = NAN, read = NAN;
        assert_int_equal(json_unpack(commit, "{ss s[{sF}] sF sF}", "text", &words, "words", "start",
                                     &start, "end", &end, "audio_seconds", &read),
                         0);
        assert_true(start >= heard_to - 0.01 && end > start);
        assert_near(read - end, 0.6, 0.65);
        heard_to = end;
        buffer_append_text(&text, words);
        json_decref(commit);
    }
    assert_true(commits >= 4);
    assert_string_equal(text.data, " one two four nine two nine one four");
    buffer_free(&text);
}

/* 80 words with no pause fill several windows. */
static void assert_keeps_count_in_long_speech(const char *model)
{
    Run run = SUCCEED("for i in $(seq 10); do cat live.pcm; done | " ASR
                      "stream -m %s --interval 0.3 | wc -w",
                      model);
    assert_near(strtod(run.out, NULL), 80, 16);
}

TEST(a_transducer_commits_each_word_when_the_next_begins)
{
    SUCCEED(CHUNKED "--out transducer decoder=transducer epochs=12");
    assert_streams("transducer");
    assert_keeps_count_in_long_speech("transducer");
    const char *twice = SUCCEED("{ cat live.pcm; head -c 64000 /dev/zero; cat live.pcm; } | " ASR
                                "stream -m transducer | grep -o 'two four nine two nine one'")
                            .out;
    assert_string_equal(twice, "two four nine two nine one\ntwo four nine two nine one\n");
}

TEST(so_do_monotonic_heads)
{
    SUCCEED(CHUNKED "--out stops attention=chunk chunk_width=2 decoder_positions=rotary "
                    "decoder_context=2 epochs=30");
    assert_streams("stops");
    assert_keeps_count_in_long_speech("stops");
}

TEST(a_stretch_that_overflows_a_one_pass_row_is_halved)
{
    SUCCEED(CHUNKED "--out once decoder=one-pass epochs=20");
    assert_keeps_count_in_long_speech("once");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transducer_commits_each_word_when_the_next_begins),
        cmocka_unit_test(so_do_monotonic_heads),
        cmocka_unit_test(a_stretch_that_overflows_a_one_pass_row_is_halved),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
