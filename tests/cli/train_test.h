/* What the tests of `asr train` share: a corpus of tones, and a model small enough to learn it in
 * seconds. */
#ifndef ASR_TESTS_CLI_TRAIN_TEST_H
#define ASR_TESTS_CLI_TRAIN_TEST_H

#include "tests/cli/command_test.h"

#include "base/json.h"
#include "tests/support/numbers.h"
#include "tests/support/tones.h"

#define TRAIN ASR "train small.ini --train train.tsv --valid valid.tsv -t 1 "

/* Writes NAME.tsv. Texts have `words` words of one to three letters, or fewer down to `fewest`. */
static inline void write_tones(const char *name, int rows, int fewest, int words)
{
    Buffer table = {0};
    buffer_append_text(&table, "id\taudio\ttext\n");
    for (int row = 0; row < rows; row++) {
        uint64_t key = random_mix(random_mix_bytes(0, name, strlen(name)), row), draws = 0;
        char text[64], file[64], *end = text;
        for (int left = fewest + random_below(key, draws++, words - fewest + 1); left; left--) {
            for (int letters = 1 + random_below(key, draws++, 3); letters; letters--)
                *end++ = (char)('a' + random_below(key, draws++, 5));
            *end++ = left > 1 ? ' ' : '\0';
        }
        snprintf(file, sizeof file, "%s-%d.wav", name, row);
        tones_file(file, text);
        buffer_printf(&table, "%s-%d\t%s\t%s\n", name, row, file, text);
    }
    char path[64];
    snprintf(path, sizeof path, "%s.tsv", name);
    scratch_text(path, table.data);
    buffer_free(&table);
}

static inline void prepare_tones(int training_rows)
{
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    write_tones("train", training_rows, 1, 3);
    write_tones("valid", 4, 1, 3);
    scratch_text("small.ini", "mel_bins = 16\nstem = 1d\nwidth = 32\nconvolution_taps = 5\n"
                              "encoder_layers = 1\nencoder_heads = 2\nencoder_feed_forward = 32\n"
                              "decoder_layers = 1\ndecoder_heads = 2\ndecoder_feed_forward = 32\n"
                              "frequency_masks = 0\ntime_masks_per_second = 0\nspeed = 0\n"
                              "batch_seconds = 5\nlearning_rate = 0.01\naverage = 2\n");
}

static inline double wer_of(const char *set, const char *options)
{
    Run run = SUCCEED(ASR "transcribe -t 1 --manifest %s.tsv %s >heard.tsv && " ASR
                          "score --json %s.tsv heard.tsv",
                      set, options, set);
    json_t *result = json_loads(run.out, 0, NULL);
    double wer = NAN;
    json_unpack(result, "{sF}", "wer", &wer);
    json_decref(result);
    return wer;
}

#endif
