/* `asr train voice` on a language of five vowels. */
#include "tests/cli/command_test.h"

#include "tests/support/numbers.h"
#include "tests/support/tones.h"

#define VOICE ASR "train voice.ini --train train.tsv --valid valid.tsv -t 1 "

enum { BLOCK = 256, VOWELS = 5, PITCH = 125 };

/* A letter is a buzz through a formant, and a space is a pause. */
static const double formants[VOWELS] = {375, 875, 1625, 2750, 4500};

static void write_vowels(const char *name, const char *text)
{
    Buffer samples = {0};
    for (int place = -1; place <= (int)strlen(text); place++) {
        int letter = place < 0 ? -1 : text[place] - 'a';
        float period[ASR_SAMPLE_RATE / PITCH] = {0};
        for (int k = 1; letter >= 0 && k < 60; k++) {
            double level =
                3 / sqrt(formants[letter]) / (1 + pow(5 * log(k * PITCH / formants[letter]), 4));
            for (size_t i = 0; i < COUNT_OF(period); i++)
                period[i] +=
                    (float)(level *
                            sin(2 * M_PI * k * (double)i * PITCH / ASR_SAMPLE_RATE + k * k));
        }
        /* Each letter has a length of its own, for alignment to find. */
        for (int i = 0; i < (letter < 0 ? 8 : 6 + letter) * BLOCK; i++) {
            float sample = period[i % COUNT_OF(period)] + 1e-3f * random_value(samples.size, 0);
            buffer_append(&samples, &sample, sizeof sample);
        }
    }
    samples_file(name, &samples);
    buffer_free(&samples);
}

/* Three to six letters and spaces, with no two alike in a row. */
static const char *draw_text(uint64_t key)
{
    static char text[8];
    int length = 3 + random_below(key, 9, 4), at = 0;
    for (uint64_t draw = 10; at < length; draw++) {
        text[at] = "abcde "[random_below(key, draw, at && at < length - 1 ? 6 : 5)];
        at += !at || text[at] != text[at - 1];
    }
    text[length] = '\0';
    return text;
}

static void write_corpus(const char *name, int first, int rows)
{
    Buffer table = {0};
    buffer_append_text(&table, "id\taudio\ttext\n");
    for (int row = first; row < first + rows; row++) {
        char file[32];
        snprintf(file, sizeof file, "train-%d.wav", row);
        write_vowels(file, draw_text(row));
        buffer_printf(&table, "%d\t%s\t%s\n", row, file, draw_text(row));
    }
    scratch_text(name, table.data);
    buffer_free(&table);
}

/* The letter whose formant is nearest to the block's mean frequency, or a space if it is quiet. */
static char hear_block(const int16_t *samples)
{
    double power = 0, correlation = 0;
    for (int i = 1; i < BLOCK; i++) {
        power += samples[i] * samples[i];
        correlation += samples[i] * samples[i - 1];
    }
    if (sqrt(power / BLOCK) < 300) return ' ';
    double hz = acos(fmin(correlation / power, 1)) * ASR_SAMPLE_RATE / (2 * M_PI);
    int letter = 0;
    while (letter + 1 < VOWELS && hz * hz > formants[letter] * formants[letter + 1]) letter++;
    return (char)('a' + letter);
}

/* Of ten texts that it never saw, how many a voice says exactly. */
static int count_understood(const char *voice)
{
    int understood = 0;
    for (int trial = 0; trial < 10; trial++) {
        const char *text = draw_text(1000 + trial);
        SUCCEED(ASR "speak -m %s '%s' >said.raw", voice, text);
        Error error;
        Buffer raw = {0}, heard = {0};
        assert_ok(file_read(scratch_path("said.raw"), SIZE_MAX, &raw, &error), error);
        char last = ' ', written = ' ';
        for (size_t block = 0, run = 0; block < raw.size / 2 / BLOCK; block++) {
            char now = hear_block((const int16_t *)raw.data + block * BLOCK);
            run = now == last ? run + 1 : 1;
            last = now;
            if (run < 3 || now == written) continue;
            written = now;
            buffer_append(&heard, &now, 1);
        }
        if (heard.size && written == ' ') buffer_truncate(&heard, heard.size - 1);
        understood += strcmp(buffer_text(&heard), text) == 0;
        buffer_free(&raw);
        buffer_free(&heard);
    }
    return understood;
}

static int prepare(void **state)
{
    (void)state;
    write_corpus("train.tsv", 0, 80);
    write_corpus("valid.tsv", 80, 3);
    scratch_text("voice.ini",
                 "preset = voice\nwidth = 32\nfeed_forward = 48\nword_layers = 1\n"
                 "sentence_layers = 0\ndecoder_layers = 2\ndropout = 0\ndecoder_dropout = 0\n"
                 "batch_seconds = 3\nlearning_rate = 0.01\naverage = 1\nvalid_every = 100\n");
    return 0;
}

TEST(a_voice_says_texts_that_it_never_saw)
{
    SUCCEED(VOICE "--out parallel epochs=14 prior_updates=60");
    assert_in_range(count_understood("parallel"), 8, 10);
    const char *report = scratch_content("parallel/report.html");
    assert_contains(report, "<audio controls src='data:audio/wav;base64,UklGR");
    assert_contains(report, "alt='Alignment with the recording");
}

TEST(an_autoregressive_voice_learns_too_and_its_noise_follows_the_seed)
{
    SUCCEED(VOICE "--out stepwise design=autoregressive epochs=40 frames_per_step=8 "
                  "prior_updates=60 batch_seconds=1.5 warmup=50");
    assert_in_range(count_understood("stepwise"), 6, 10);
    SUCCEED("for o in '--seed 1' '--seed 1' '--seed 2' '--seed 1 --no-noise'; do " ASR
            "speak -m stepwise 'ab c' $o | cksum; done | uniq | wc -l | grep -x 3");
}

TEST(a_lexicon_gives_phonemes_and_the_written_keys_repeat_the_run)
{
    scratch_text("words.dict", "zed TWO ONE\n");
    SUCCEED("awk -F '\\t' 'NR > 1 && NR < 9 && $3 !~ / / { print $3, \"ONE TWO\" }' train.tsv "
            ">>words.dict");
    assert_null(
        strstr(SUCCEED(VOICE "--out listed --lexicon words.dict epochs=1").err, "one phoneme"));
    assert_contains(scratch_content("listed/config.json"), "\"/TWO/\"");
    assert_string_equal(SUCCEED("rm words.dict && " ASR "speak -m listed zed -o zed.wav").err, "");
    SUCCEED(ASR
            "train listed/train.ini --train train.tsv --valid valid.tsv --out again "
            "--lexicon listed/lexicon.tsv && cmp listed/model.safetensors again/model.safetensors");
    assert_contains(with_status(1, run_shell(VOICE "--out listed epochs=1")).err, "--lexicon=");
    Run run = run_shell("tr -d ' ' <listed/lexicon.tsv >joined.dict && " VOICE
                        "--out listed --lexicon joined.dict epochs=1");
    assert_contains(run.err, "joined.dict: most words have one phoneme");
}

TEST(rows_that_cannot_be_learned_are_named)
{
    SUCCEED("ffmpeg -v error -f lavfi -i anullsrc -t 1 silent.wav && head -5 train.tsv >bad.tsv && "
            "printf 'x\\tsilent.wav\\ta\\ny\\ttrain-0.wav\\t%%0300d\\nz\\ttrain-1.wav\\t?!\\n' 0 "
            ">>bad.tsv");
    Run run = with_status(1, run_shell(VOICE "--train bad.tsv --out bad epochs=1"));
    assert_contains(run.err, "bad.tsv:6: silent.wav: the recording is silent");
    assert_contains(run.err, "bad.tsv:7: train-0.wav: 303 tokens cannot be said in");
    assert_contains(run.err, "bad.tsv:8: train-1.wav: the text has no words");
    assert_false(path_exists(scratch_path("bad")));
    SUCCEED(VOICE "--train bad.tsv --out bad epochs=1 --skip-bad-rows");
}

TEST(what_a_voice_cannot_use_is_wrong_usage)
{
    static const char *const cases[][2] = {
        {"--device cuda", "only on the CPU"},       {"--init x", "--init"},
        {"guide_width=1", "design=autoregressive"}, {"taps=4", "odd"},
        {"mel_bins=40", "no such option"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(with_status(2, run_shell(VOICE "--out no %s", cases[i][0])).err,
                        cases[i][1]);
    assert_contains(with_status(2, run_shell(ASR "train tiny --lexicon x")).err, "--lexicon");
    assert_contains(with_status(2, run_shell(ASR "train voise")).err, "did you mean voice?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_voice_says_texts_that_it_never_saw),
        cmocka_unit_test(an_autoregressive_voice_learns_too_and_its_noise_follows_the_seed),
        cmocka_unit_test(a_lexicon_gives_phonemes_and_the_written_keys_repeat_the_run),
        cmocka_unit_test(rows_that_cannot_be_learned_are_named),
        cmocka_unit_test(what_a_voice_cannot_use_is_wrong_usage),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
