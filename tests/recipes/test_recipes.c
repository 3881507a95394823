/* The recipes from download to score, on tones laid out as each corpus is. */
#include "tests/cli/command_test.h"

#include "tests/support/tones.h"

#define SMALL_TEXT " width=8 encoder_layers=1 encoder_heads=1 decoder_heads=1 epochs=1"
#define SMALL SMALL_TEXT " mel_bins=8"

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

TEST(an4_compares_seeds_and_has_a_row_for_the_conformer)
{
    const char *table = SUCCEED("recipes/an4/table.sh --work 'my work' seeds 1 3" SMALL).out;
    assert_contains(table, "|\n| 1 | ");
    assert_contains(table, "|\n| 3 | ");
    assert_contains(SUCCEED("recipes/an4/table.sh --work 'my work' methods conformer" SMALL).out,
                    "|\n| conformer | ");
    assert_string_equal(
        SUCCEED("cd 'my work/methods' && for row in *; do [ ! -d $row ] || echo $row $(awk "
                "'$1 ~ /^(encoder_positions|guide|seed)$/ { print $3 }' $row/train.ini); done")
            .out,
        "attention-only rotary none 1\nattention-only-3 rotary none 3\nconformer relative ctc 1\n"
        "diagonal-guide rotary diagonal 1\ndiagonal-guide-3 rotary diagonal 3\n");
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

/* In place of fine-tuning, this notes the arguments and hands the first model back. */
#define WITHOUT_TRAINING "ASR_REAL=$ASR_PROGRAM ASR_PROGRAM=$PWD/no-training "

static void prepare_finetuning(void)
{
    char *model = realpath("tests/fixtures/whisper-random", NULL);
    scratch_text("no-training", "#!/bin/sh\n"
                                "case $1 in\n"
                                "finetune) echo \"$*\" >asked\n"
                                "    until [ \"$1\" = --out ]; do shift; done\n"
                                "    cp -rLT model \"$2\" ;;\n"
                                "transcribe) exec \"$ASR_REAL\" \"$@\" --beam 1 --no-fallback ;;\n"
                                "*) exec \"$ASR_REAL\" \"$@\" ;;\n"
                                "esac\n");
    SUCCEED("chmod +x no-training && ln -sfn '%s' model", model);
    free(model);
}

TEST(czech_holds_levels_out_and_their_lines_too)
{
    prepare_finetuning();
    SUCCEED("ffmpeg -v error -i ab.wav ab.ogg && for n in 0 1 2 3 4 5; do "
            "mkdir -p game/script/l$n game/sound/l$n/cs && cp ab.ogg game/sound/l$n/cs/a.ogg && "
            "printf 'dialogId(\"a\", \"font\",\\n\"No %%s\")\\ndialogStr(\"Čára %%s\")\\n' $n $n "
            ">game/script/l$n/dialogs_cs.lua; done && "
            "sed -i 's/Čára 2/čára, 0…/; s/No 3/no 5!/' game/script/*/*");
    Run run = SUCCEED(WITHOUT_TRAINING "recipes/czech/run.sh --corpus game --model ./model "
                                       "--work cs --threads 1 seed=2");
    assert_string_equal(
        SUCCEED("cd cs/data && cut -f 1,3- train.tsv test.tsv").out,
        "id\ttext\ttranslation\tlanguage\nl1-a\tČára 1\tNo 1\tcs\nl4-a\tČára 4\tNo 4\tcs\n"
        "id\ttext\ttranslation\tlanguage\nl0-a\tČára 0\tNo 0\tcs\n");
    assert_string_equal(scratch_content("asked"),
                        "finetune -m ./model -l cs --train cs/data/train.tsv --valid "
                        "cs/data/valid.tsv --out cs/model --threads 1 seed=2\n");
    scratch_text("table", run.out);
    assert_string_equal(SUCCEED("grep -cE '^. (stock|adapted) .( [0-9.]+ .){3}$' table").out,
                        "2\n");
}

TEST(translate_pairs_speech_with_the_english_prompt)
{
    prepare_finetuning();
    SUCCEED(
        "d=pbx/usr/share/doc/asterisk-core-sounds-en s=pbx/usr/share/asterisk/sounds/es_MX && "
        "mkdir -p $d $s && for id in a b beep c d; do cp ab.wav $s/$id.wav; done && "
        "printf '; Sounds\\na: One.\\nb: ...two  [tone]\\nbeep: [a beep]\\nc: one\\nd: Four\\n' | "
        "gzip >$d/core-sounds-en.txt.gz");
    Run run = SUCCEED(WITHOUT_TRAINING "recipes/translate/run.sh --corpus pbx --model ./model "
                                       "--work tr --threads 1");
    assert_string_equal(
        SUCCEED("cd tr/es/data && tail -qn +2 train.tsv valid.tsv test.tsv | cut -f 1,3").out,
        "b\ttwo\nd\tFour\na\tOne.\n");
    assert_contains(scratch_content("asked"), "-l es --task translate");
    assert_contains(strstr(run.out, "The adapted model:"), "BLEU");
}

TEST(short_context_scores_the_short_clips_apart)
{
    prepare_finetuning();
    SUCCEED("d=sets/one/7/1 && mkdir -p $d && cp ab.wav $d/7-1-0.wav && "
            "ffmpeg -v error -i ab.wav -af apad=whole_dur=5.1 $d/7-1-1.wav && "
            "printf '7-1-0 AB C\\n7-1-1 AB\\n' >$d/7-1.trans.txt");
    Run run = SUCCEED(WITHOUT_TRAINING "recipes/short-context/run.sh --corpus sets --model ./model "
                                       "--train one --valid one --test one --work sc --threads 1");
    assert_string_equal(SUCCEED("cut -f 1,3 sc/data/one-short.tsv").out, "id\ttext\n7-1-0\tab c\n");
    assert_contains(scratch_content("asked"), "--short-context");
    scratch_text("table", run.out);
    assert_string_equal(SUCCEED("grep -cE '^. (stock|adapted) .( [0-9.]+ .){3}$' table").out,
                        "2\n");
}

TEST(cmudict_keeps_first_pronunciations_and_holds_words_out)
{
    scratch_text(
        "words.dict",
        "ab AE B\nab(2) EY B\na.b. EY B IY\nba B AA\nbab B AE B\nb's B IY Z\naa AA\nbb B IY\n");
    Run run =
        SUCCEED("recipes/cmudict/run.sh --corpus words.dict --work words --threads 1" SMALL_TEXT);
    assert_string_equal(SUCCEED("tail -qn +2 words/data/test.tsv words/data/valid.tsv").out,
                        "ab\tab\tAE B\nbb\tbb\tB IY\n");
    assert_contains(run.err, "training on 4 rows");
    assert_contains(run.out, "in 2 words");
}

TEST(copying_tests_on_characters_that_it_never_trained_on)
{
    scratch_text(
        "table",
        SUCCEED("recipes/copying/run.sh --rows 60 --work names --threads 1" SMALL_TEXT).out);
    assert_string_equal(SUCCEED("grep -cE '^. (true|false) .( [0-9.]+%% .){2}$' table").out, "2\n");
    assert_string_equal(
        SUCCEED("export LC_ALL=C.UTF-8 && cd names/data && for set in seen unseen; do grep -oP "
                "'[^\\x00-\\x7f]' train.tsv | grep -qFf - $set.tsv; echo $?; done")
            .out,
        "0\n1\n");
}

TEST(voice_holds_sentences_out_and_judges_each_kind_of_speech)
{
    char *judge = realpath(TONE_MODEL, NULL);
    SUCCEED("mkdir -p reader/data && for t in 'ab c' a b c; do cp ab.wav \"reader/data/$t.wav\" && "
            "echo $t >\"reader/data/$t.txt\"; done && mv reader/data/a.txt reader/data/z.txt && "
            "mv reader/data/a.wav reader/data/z.wav && tar -czf reader.tar.gz reader");
    Run run =
        SUCCEED("KATHLEEN_URL=file://$PWD/reader.tar.gz recipes/voice/run.sh --work 'my voice' "
                "--judge '%s' --lexicon none --designs all --threads 1 width=8 feed_forward=8 "
                "epochs=1",
                judge);
    assert_contains(run.err, "training on 2 utterances");
    assert_contains(run.out,
                    "| The recordings | 0.0 | 0.0 | 0 | 0 |\n"
                    "| Their spectra, through the vocoder | 0.0 | 0.0 | 0 | 0 |\n| Parallel | ");
    assert_contains(run.out, "| Autoregressive, neither | ");
    assert_contains(run.out, "| eSpeak NG | ");
    free(judge);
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
        cmocka_unit_test(an4_compares_seeds_and_has_a_row_for_the_conformer),
        cmocka_unit_test(librispeech_takes_downloaded_sets_or_a_folder_of_them),
        cmocka_unit_test(czech_holds_levels_out_and_their_lines_too),
        cmocka_unit_test(translate_pairs_speech_with_the_english_prompt),
        cmocka_unit_test(short_context_scores_the_short_clips_apart),
        cmocka_unit_test(cmudict_keeps_first_pronunciations_and_holds_words_out),
        cmocka_unit_test(copying_tests_on_characters_that_it_never_trained_on),
        cmocka_unit_test(voice_holds_sentences_out_and_judges_each_kind_of_speech),
        cmocka_unit_test(a_missing_corpus_or_a_wrong_option_is_named_and_leaves_no_manifest),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
