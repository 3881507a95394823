/* The recipes from download to score, on tones laid out as each corpus is. */
#include "tests/cli/command_test.h"

#include "tests/support/tones.h"

#define SMALL " width=8 mel_bins=8 encoder_layers=1 encoder_heads=1 decoder_heads=1 epochs=1"

static int prepare(void **state)
{
    (void)state;
    char *recipes = realpath("recipes", NULL);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    tones_file("ab.wav", "ab c");
    SUCCEED("ln -s '%s' recipes", recipes);
    free(recipes);
    return 0;
}

TEST(an4_downloads_holds_speakers_out_and_resumes)
{
    SUCCEED("mkdir -p an4/etc && for s in 1 2 3 4 5 6; do for p in train test; do "
            "mkdir -p an4/wav/$p/s$s && cp ab.wav an4/wav/$p/s$s/$p$s.wav && "
            "echo $p/s$s/$p$s >>an4/etc/an4_$p.fileids && "
            "echo \"<s> AB C </s> ($p$s)\" >>an4/etc/an4_$p.transcription; done; done && "
            "tar -czf an4.tar.gz an4 && rm -r an4");
    const char *first =
        SUCCEED("AN4_URL=file://$PWD/an4.tar.gz recipes/an4/run.sh --work 'my work'" SMALL).out;
    assert_contains(first, "in 12 words");
    assert_string_equal(SUCCEED("cut -f 1,3,4 'my work/data/valid.tsv'").out,
                        "id\ttext\tspeaker\ntrain5\t AB C \ts5\n");
    assert_string_equal(SUCCEED("cut -f 4 'my work/data/train.tsv' | xargs").out,
                        "speaker s1 s2 s3 s4 s6\n");
    Run again = SUCCEED("rm an4.tar.gz && recipes/an4/run.sh --work 'my work'" SMALL);
    assert_string_equal(again.out, first);
    assert_contains(again.err, "already complete");
}

TEST(librispeech_takes_downloaded_sets_or_a_folder_of_them)
{
    SUCCEED("mkdir -p slr/12 && for set in train-a train-b dev test; do d=LibriSpeech/$set/7/1 && "
            "mkdir -p $d && ffmpeg -v error -i ab.wav $d/7-1-$set.flac && "
            "echo 7-1-$set AB C >$d/7-1.trans.txt && tar -czf slr/12/$set.tar.gz LibriSpeech/$set; "
            "done");
    static const char *const ways[] = {"--work fetched", "--work local --corpus LibriSpeech"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Run run = SUCCEED("OPENSLR_URL=file://$PWD/slr recipes/librispeech/run.sh %s --config tiny "
                          "--train train-a,train-b --valid dev --test test" SMALL,
                          ways[i]);
        assert_contains(run.err, "training on 2 utterances");
        assert_contains(run.out, "in 2 words");
    }
}

TEST(a_missing_corpus_or_a_wrong_option_is_named_and_leaves_no_manifest)
{
    assert_contains(with_status(1, run_shell("recipes/an4/run.sh --corpus gone --work a")).err,
                    "is not AN4's folder");
    assert_contains(
        with_status(1, run_shell("AN4_URL=file:///gone recipes/an4/run.sh --work a")).err,
        "--corpus");
    assert_false(path_exists(scratch_path("a/data/train.tsv")));
    assert_contains(with_status(2, run_shell("recipes/librispeech/run.sh --corpse x")).err,
                    "--corpse");
    assert_contains(with_status(1, run_shell("recipes/an4/table.sh methods cct")).err, "cct");
    assert_contains(SUCCEED("recipes/an4/table.sh --help").out, "usage: table.sh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an4_downloads_holds_speakers_out_and_resumes),
        cmocka_unit_test(librispeech_takes_downloaded_sets_or_a_folder_of_them),
        cmocka_unit_test(a_missing_corpus_or_a_wrong_option_is_named_and_leaves_no_manifest),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
