/* asr prepare. Only long audio may open a model, so the other tests name one that does not exist.
 */
#include "tests/cli/tones_test.h"

#include <math.h>
#include <strings.h>

#include "base/random.h"
#include "data/corpus/corpus.h"
#include "prepare/prepare.h"
#include "prepare/tables.h"

#define PREPARE ASR "prepare -m ./absent "
#define CUT ASR "prepare -m tones -t 1 "

enum { SENTENCES = 30, SPOKEN_SIZE = 11, PAUSE_SIZE = 4, STEP = SPOKEN_SIZE + PAUSE_SIZE };

static char sentences[SENTENCES][SPOKEN_SIZE + 1];

/* long.wav has the sentences, each of three words, at a steady pace. It lasts 72 s. */
static int prepare(void **state)
{
    (void)state;
    link_models();
    Buffer spoken = {0};
    for (size_t i = 0; i < SENTENCES; i++) {
        for (size_t k = 0, letter = 0; k < SPOKEN_SIZE; k++) {
            letter = (letter + 1 + random_mix(i, k) % 4) % 5;
            sentences[i][k] = (char)(k % 4 == 3 ? ' ' : 'a' + letter);
        }
        buffer_printf(&spoken, "%-*s", STEP, sentences[i]);
    }
    tones_file("long.wav", spoken.data);
    buffer_free(&spoken);
    scratch_text("grid", read_text("tests/fuzz/seeds/textgrid/long"));
    SUCCEED("ffmpeg -v error -i long.wav -t 10 ten.wav");
    return 0;
}

static const char *columns(const char *file, const char *list)
{
    return SUCCEED("cut -f %s '%s' | tr '\\t\\n' ';|'", list, file).out;
}

/* Training's own checks, which read the audio too. */
static Corpus open_for_training(const char *name)
{
    Error error;
    Corpus corpus;
    CorpusRules rules = {.longest_seconds = 30, .longest_text = 1000, .threads = 1};
    assert_ok(corpus_open(&corpus, scratch_path(name), &rules, &error), error);
    return corpus;
}

TEST(a_tree_of_every_format_becomes_one_manifest)
{
    scratch_text("tree/# a b.txt", "\"Hello,\"\r\n\tworld.\r\n");
    scratch_text("tree/x/y/b.cs.SRT", "1\n00:00:01,000 --> 00:00:02,500\nEVA: <b>Ahoj</b>\n");
    scratch_text("tree/x/y/b.txt", "Not this.\n");
    scratch_text("tree/x/c.wav.vtt", "WEBVTT\n\n00:03.000 --> 00:04.000\n<v Bob>Hi\n");
    scratch_text("tree/orphan.txt", "Alone.\n");
    scratch_text("tree/blank.txt", "[silence]\n");
    SUCCEED(
        "cd tree && cp ../grid d.TextGrid && for name in '# a b' x/y/b x/c d mute blank .hidden;"
        "do cp ../ten.wav \"$name.wav\"; done");
    Run run = SUCCEED(PREPARE "tree/ -o out/train.tsv --translation-tier english");
    assert_string_equal(
        scratch_content("out/train.tsv"),
        "id\taudio\ttext\tstart\tend\tspeaker\tlanguage\ttranslation\n"
        "./# a b.wav\t../tree/# a b.wav\t\"Hello,\" world.\t\t\t\t\t\n"
        "d.wav@0.5-2.25\t../tree/d.wav\tŘekl \"ahoj\"!\t0.500\t2.250\t\t\tHe said hello!\n"
        "d.wav@2.25-6\t../tree/d.wav\tdobrý den\t2.250\t6.000\t\t\tgood day\n"
        "x/c.wav@3-4\t../tree/x/c.wav\tHi\t3.000\t4.000\tBob\t\t\n"
        "x/y/b.wav@1-2.5\t../tree/x/y/b.wav\tAhoj\t1.000\t2.500\tEVA\tcs\t\n");
    assert_string_equal(files_in("out"), "train.tsv ");
    assert_contains(run.err, "tree/mute.wav: has no text");
    assert_contains(run.err, "tree/orphan.txt: has no recording");
    assert_contains(run.err, "tree/x/y/b.txt: is not used, since tree/x/y/b.cs.SRT is");
    assert_contains(run.err, "tree/blank.txt: holds no words");
    assert_contains(run.err, "only 2 of 5 rows have a translation");
    SUCCEED(PREPARE "tree -o tree/here.tsv --tier 1");
    Corpus corpus = open_for_training("tree/here.tsv");
    assert_int_equal(corpus.manifest.count, 5);
    corpus_free(&corpus);
}

TEST(cues_that_do_not_fit_are_mended_or_listed)
{
    scratch_text("cues/a.srt", "00:00:01,000 --> 00:00:02,200\nfirst\n"
                               "00:00:09,000 --> 00:00:10,600\nlingers\n"
                               "00:00:02,000 --> 00:00:03,000\nsecond\n"
                               "00:00:02,000 --> 00:00:03,000\nsecond\n"
                               "00:00:04,000 --> 00:00:06,000\nat\n"
                               "00:00:04,500 --> 00:00:06,500\nonce\n"
                               "00:00:08,000 --> 00:00:07,000\nreversed\n"
                               "00:00:07,000 --> 00:00:07,050\nblip\n"
                               "00:00:07,100 --> 00:00:07,300\nfar too much to say\n"
                               "00:00:07,500 --> 00:00:09,900\n[rain]\n"
                               "00:00:11,000 --> 00:00:12,000\nlate\n"
                               "-00:00:01,000 --> 00:00:00,500\nearly\n");
    Run run = SUCCEED("cp ten.wav cues/a.wav && " PREPARE "cues -o cues.tsv -l mic");
    assert_string_equal(columns("cues.tsv", "3-"),
                        "text;start;end;language|first;1.000;2.100;mic|second;2.100;3.000;mic|"
                        "lingers;9.000;10.000;mic|");
    assert_string_equal(
        columns("cues.doubtful.tsv", "3,7,8"),
        "text;source;reason|early;cues/a.srt:23;it starts before the recording|"
        "at;cues/a.srt:9;it overlaps another|once;cues/a.srt:11;it overlaps another|"
        "blip;cues/a.srt:15;it lasts under 0.1 s|"
        "far too much to say;cues/a.srt:17;it has more text than could be said in "
        "its time|reversed;cues/a.srt:13;it does not end after it starts|"
        "late;cues/a.srt:21;it starts after the recording ends|");
    assert_contains(run.err, "left out 7 doubtful pieces; cues.doubtful.tsv");
    SUCCEED("sed -i '5,$d' cues/a.srt && " PREPARE "cues -o cues.tsv");
    assert_false(path_exists(scratch_path("cues.doubtful.tsv")));
}

/* Two people, of whom one speaks over the other, on a channel each or on one. */
static void write_call(const char *path, bool has_channels)
{
    Buffer json = {0};
    static const char *const texts[] = {"Hello there.", "Yes?", "I called before."};
    static const double times[][2] = {{0, 3}, {1, 2}, {6, 9}};
    for (int i = 0; i < 3; i++) {
        double delay = has_channels || i != 1 ? 0 : 3;
        buffer_printf(&json, "%s{\"start\":%g,\"end\":%g,\"text\":\" %s\",",
                      i ? "," : "{\"segments\":[", times[i][0] + delay, times[i][1] + delay,
                      texts[i]);
        if (has_channels) buffer_printf(&json, "\"channel\":%d}", 1 + (i == 1));
        if (!has_channels) buffer_printf(&json, "\"speaker\":\"%s\"}", i == 1 ? "bob" : "ada");
    }
    if (!has_channels)
        buffer_append_text(&json,
                           ",{\"start\":9.1,\"end\":10,\"text\":\" So?\",\"speaker\":\"bob\"}");
    buffer_append_text(&json, "]}\n");
    scratch_text(path, json.data);
    buffer_free(&json);
}

TEST(a_row_hears_its_channel)
{
    write_call("calls/a.json", true);
    SUCCEED("ffmpeg -v error -i ten.wav -ac 2 calls/a.wav && cp calls/a.wav calls/b.wav && " ASR
            "convert calls/a.json -o calls/b.TextGrid");
    assert_null(strstr(SUCCEED(PREPARE "calls -o calls.tsv").err, "doubtful"));
    assert_string_equal(columns("calls.tsv", "1,3,7"),
                        "id;text;channel|a.wav@0-3#1;Hello there.;1|a.wav@6-9#1;I called before.;1|"
                        "a.wav@1-2#2;Yes?;2|b.wav@0-3#1;Hello there.;1|"
                        "b.wav@6-9#1;I called before.;1|b.wav@1-2#2;Yes?;2|");
    Corpus corpus = open_for_training("calls.tsv");
    corpus_free(&corpus);

    scratch_text("mixed/a.srt", "00:00:01,000 --> 00:00:02,000\nChannel 2: Hello\n\n"
                                "00:00:03,000 --> 00:00:04,000\nthere.\n");
    SUCCEED("cp calls/a.wav mixed && " PREPARE "mixed -o mixed.tsv");
    assert_string_equal(columns("mixed.tsv", "3,7"), "text;channel|Hello;2|there.;2|");
    assert_contains(SUCCEED("cp ten.wav mixed/a.wav && " PREPARE "mixed -o mixed.tsv").err,
                    "has no channel 2");
    assert_null(strstr(scratch_content("mixed.tsv"), "channel\n"));
}

TEST(speakers_are_kept_from_every_format_and_the_last_corrected_is_used)
{
    static const char *const formats[] = {"json", "srt", "vtt", "TextGrid"};
    write_call("said.json", false);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        SUCCEED("rm -rf named && mkdir named && cp ten.wav named && " ASR
                "convert said.json -o named/ten.%s && " PREPARE "named -o named.tsv --force",
                formats[i]);
        assert_string_equal(columns("named.tsv", "3,6"),
                            "text;speaker|Hello there.;ada|Yes?;bob|I called before.;ada|So?;bob|");
    }
    scratch_text("once/ten.srt", "0:01,0 --> 0:02,0\nAda: One\n\n0:03,0 --> 0:04,0\nBob: Two\n\n"
                                 "0:05,0 --> 0:06,0\nthree\n\n0:07,0 --> 0:08,0\nAda: Four\n");
    SUCCEED("cp ten.wav once && " PREPARE "once -o once.tsv");
    assert_string_equal(columns("once.tsv", "3,6"), "text;speaker|One;Ada|three;|Four;Ada|");

    scratch_text("named/ten.info.json", "{\"title\": \"A call\"}");
    Run run = SUCCEED("cp said.json named/ten.json && " PREPARE "named -o named.tsv --force");
    assert_contains(run.err, "ten.TextGrid: is not used, since named/ten.json is");
    assert_null(strstr(run.err, "info"));
    run = SUCCEED("touch -d '1 hour ago' named/ten.json && " PREPARE "named -o named.tsv --force");
    assert_contains(run.err, "ten.json: is not used, since named/ten.TextGrid is");
}

TEST(a_tier_of_translations_is_enough_and_languages_are_not_guessed)
{
    SUCCEED("mkdir oral && cp ten.wav oral/a.wav && "
            "sed -E 's/text = \"(Ř|d).*/text = \"\"/' grid >oral/a.TextGrid && " PREPARE
            "oral -o oral.tsv --translation-tier 3");
    assert_string_equal(columns("oral.tsv", "3-"),
                        "text;start;end;translation|"
                        ";0.000;2.250;He said hello!|;2.250;6.000;good day|");
    scratch_text("two/a.en.txt", "Hello\n");
    scratch_text("two/a.pt-BR.txt", "Olá\n");
    Run run = with_status(1, run_shell("cp ten.wav two/a.wav && " PREPARE "two -o two.tsv"));
    assert_contains(run.err, "several languages");
    run = SUCCEED("cp ten.wav two/a.webm && " PREPARE "two -o two.tsv -l pt");
    assert_string_equal(columns("two.tsv", "1,3,6"), "id;text;language|a.wav;Olá;pt|");
    assert_contains(run.err, "two/a.webm: is left out");
}

/* Each row must hold exactly the sentences that were spoken in its time. Returns their count. */
static size_t check_rows(const char *name)
{
    Corpus corpus = open_for_training(name);
    size_t count = 0;
    for (size_t i = 0; i < corpus.manifest.count; i++) {
        const Utterance *row = &corpus.manifest.rows[i];
        Buffer expected = {0};
        for (size_t k = 0; k < SENTENCES; k++) {
            double start = (double)(k * STEP + 1) * TONE_SECONDS;
            double end = start + SPOKEN_SIZE * TONE_SECONDS;
            if (end < row->start + 0.05 || start > row->end - 0.05) continue;
            assert_true(row->start < start + 0.05 && row->end > end - 0.05);
            buffer_printf(&expected, "%s%s.", expected.size ? " " : "", sentences[k]);
            count++;
        }
        assert_int_equal(strcasecmp(row->text, buffer_text(&expected)), 0);
        buffer_free(&expected);
    }
    corpus_free(&corpus);
    return count;
}

static void append_sentences(Buffer *text, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        buffer_printf(text, "%c%s. ", sentences[i][0] - 'a' + 'A', sentences[i] + 1);
}

TEST(long_audio_is_cut_and_what_was_not_heard_is_listed)
{
    Buffer text = {0};
    append_sentences(&text, 0, 8);
    buffer_append_text(&text, "This story is not told. ");
    append_sentences(&text, 8, 18);
    append_sentences(&text, 21, SENTENCES); /* three were not written down */
    scratch_text("book/a.txt", text.data);
    buffer_free(&text);
    SUCCEED("cp long.wav book/a.wav && " CUT "book -o book.tsv");
    assert_int_equal(check_rows("book.tsv"), SENTENCES - 3);
    assert_string_equal(columns("book.doubtful.tsv", "3,7"),
                        "text;reason|This story is not told.;too little of its text was heard|");
}

TEST(a_long_cue_is_cut_within_its_times)
{
    Buffer text = {0};
    buffer_append_text(&text, "00:00:12,000 --> 00:00:50,200\n");
    append_sentences(&text, 5, 21);
    scratch_text("cue/a.srt", text.data);
    buffer_free(&text);
    SUCCEED("cp long.wav cue/a.wav && " CUT "cue -o cue.tsv");
    assert_int_equal(check_rows("cue.tsv"), 16);
}

TEST(text_without_punctuation_is_cut_at_pauses_and_wrong_text_gives_no_manifest)
{
    Buffer text = {0};
    for (size_t i = 0; i < SENTENCES; i++) buffer_printf(&text, "%s ", sentences[i]);
    scratch_text("bare/a.txt", text.data);
    SUCCEED("cp long.wav bare/a.wav && " CUT "bare -o bare.tsv");
    assert_string_equal(SUCCEED("tail -n +2 bare.tsv | cut -f 3 | tr '\\n' ' '").out, text.data);
    buffer_free(&text);
    Corpus corpus = open_for_training("bare.tsv");
    for (size_t i = 1; i < corpus.manifest.count; i++) {
        double place = fmod(corpus.manifest.rows[i].start / TONE_SECONDS - 1.3, STEP);
        assert_true(place > SPOKEN_SIZE - 0.6);
    }
    corpus_free(&corpus);
    scratch_text("bare/a.txt", "Nothing of this was spoken.\n");
    assert_contains(with_status(1, run_shell(CUT "bare -o wrong.tsv")).err, "nothing to train on");
    assert_false(path_exists(scratch_path("wrong.tsv")));
    assert_contains(scratch_content("wrong.doubtful.tsv"), "too little of its text was heard");
}

TEST(bad_files_are_named_and_the_rest_are_kept)
{
    scratch_text("bad/times.srt", "00:00:01,000 --> soon\nHi\n");
    Run run = with_status(
        1, run_shell("cd bad && cp ../long.wav . && echo junk >junk.wav && for name in good times "
                     "'t\tb'; do cp ../ten.wav \"$name.wav\"; done && for name in good junk long "
                     "'t\tb'; do echo Hi >\"$name.txt\"; done && " PREPARE ". -o m.tsv"));
    assert_string_equal(columns("bad/m.tsv", "2,3"), "audio;text|good.wav;Hi|");
    assert_contains(run.err, "times.srt:1: cannot read the times");
    assert_contains(run.err, "junk.txt:1: ./junk.wav");
    assert_contains(run.err, "cannot cut ./long.wav: ./absent");
    assert_contains(run.err, "a tab or a line break");
}

TEST(wrong_usage_is_refused_before_anything_is_written)
{
    static const char *const usages[] = {".",
                                         ". -o -",
                                         ". -o grid.txt",
                                         "ten.wav -o u.tsv",
                                         ". -o u.tsv -l 'a b'",
                                         ". -o u.tsv --beam 0"};
    for (size_t i = 0; i < COUNT_OF(usages); i++)
        with_status(2, run_shell(PREPARE "%s", usages[i]));
    assert_contains(with_status(1, run_shell(PREPARE "gone -o u.tsv")).err, "gone: cannot open");
    assert_false(path_exists(scratch_path("u.tsv")));
}

static void keep_note(void *notes, const Error *note)
{
    buffer_printf(notes, "%s %s\n", note->status == ASR_OK ? "remark" : "fault", note->message);
}

TEST(the_library_gives_its_notes_to_the_caller)
{
    SUCCEED("mkdir noted && cd noted && cp ../ten.wav a.wav && cp a.wav b.wav && "
            "echo 'ab cd' | tee a.txt c.txt >c.wav");
    Error error;
    Buffer notes = {0}, table = {0};
    Pairs pairs = {0};
    asr_options *options = NULL;
    PrepareObserver observer = {.notes = {keep_note, &notes}};
    assert_ok(asr_options_create(&options, &error) == ASR_OK &&
                  pairs_find(scratch_path("noted"), NULL, observer.notes, &pairs, &error),
              error);
    Recording *recordings =
        prepare_recordings(&pairs, &(PrepareOptions){.recognition = options}, &observer, &error);
    assert_ok(recordings && tables_format(recordings, pairs.count, "", false, &table, &error),
              error);
    assert_string_equal(table.data, "id\taudio\ttext\tstart\tend\na.wav\ta.wav\tab cd\t\t\n");
    assert_contains(buffer_text(&notes), "b.wav: has no text beside it, so it is left out\nfault ");
    assert_int_equal(pairs.faults, 1);
    prepare_free(recordings, pairs.count);
    pairs_free(&pairs);
    asr_options_free(options);
    buffer_free(&notes);
    buffer_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_gives_its_notes_to_the_caller),
        cmocka_unit_test(a_tree_of_every_format_becomes_one_manifest),
        cmocka_unit_test(cues_that_do_not_fit_are_mended_or_listed),
        cmocka_unit_test(a_row_hears_its_channel),
        cmocka_unit_test(speakers_are_kept_from_every_format_and_the_last_corrected_is_used),
        cmocka_unit_test(a_tier_of_translations_is_enough_and_languages_are_not_guessed),
        cmocka_unit_test(long_audio_is_cut_and_what_was_not_heard_is_listed),
        cmocka_unit_test(a_long_cue_is_cut_within_its_times),
        cmocka_unit_test(
            text_without_punctuation_is_cut_at_pauses_and_wrong_text_gives_no_manifest),
        cmocka_unit_test(bad_files_are_named_and_the_rest_are_kept),
        cmocka_unit_test(wrong_usage_is_refused_before_anything_is_written),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
