#include "data/corpus/corpus.h"
#include "data/corpus/excerpt.h"
#include "tests/data/rows.h"
#include "tests/frontend/audio/recordings.h"

static int make_recordings(void **state)
{
    save("one.wav", mono_wav(1));
    save("two.wav", tone_wav(22050, 2, 2, (double[]){1, 1}));
    save("blip.wav", mono_wav(0.05));
    save("long.wav", mono_wav(3.5));
    Buffer cut = mono_wav(1), damaged = mono_wav(1);
    buffer_truncate(&cut, cut.size - 1000);
    save("cut.wav", cut);
    memcpy(damaged.data + WAV_HEADER + 4000, &(float){NAN}, sizeof(float));
    save("nan.wav", damaged);
    scratch_text("empty.wav", "");
    shell("mkfifo pipe.wav");
    return enter_scratch_folder(state);
}

static void note(void *user, const Error *bad_row)
{
    buffer_printf(user, "%s\n", bad_row->message);
}

static CorpusRules rules_noting(Buffer *notes)
{
    return (CorpusRules){.longest_seconds = 3, .longest_text = 10, .report = note, .user = notes};
}

/* `expected` ends with NULL, and has the beginning of each line. Frees the notes. */
static void assert_notes(Buffer *notes, const char *const *expected)
{
    const char *line = buffer_text(notes);
    for (; *expected; expected++, line = strchr(line, '\n') + 1) {
        if (strncmp(line, *expected, strlen(*expected)) != 0)
            fail_msg("'%s' does not begin '%s'", *expected, line);
    }
    assert_string_equal(line, "");
    buffer_free(notes);
}

static void assert_skipped(const char *path, const char *const *expected, const char *rows)
{
    Error error;
    Corpus corpus;
    Buffer notes = {0};
    CorpusRules rules = rules_noting(&notes);
    rules.skip_bad_rows = true;
    assert_ok(corpus_open(&corpus, path, &rules, &error), error);
    assert_notes(&notes, expected);
    assert_rows(&corpus.manifest, rows);
    corpus_free(&corpus);
}

static Corpus open_text(const char *name, const char *text)
{
    Error error;
    Corpus corpus;
    CorpusRules rules = {.longest_seconds = 3, .longest_text = 10};
    assert_ok(corpus_open(&corpus, scratch_text(name, text), &rules, &error), error);
    return corpus;
}

TEST(every_bad_row_is_reported_in_order)
{
    scratch_text("m.tsv", "id\taudio\ttext\tstart\tend\n"
                          "a\tone.wav\te\u0301le\u0300ve  cafe\u0301\n"
                          "b\tgone.wav\tx\n"
                          "a\tone.wav\tx\n"
                          "\n"
                          "c\tone.wav\t\u2003\n"
                          "d\tone.wav\televen long\n"
                          "e\tone.wav\tx\t0\t1\tmore\n"
                          "f\tcut.wav\tx\n"
                          "g\tnan.wav\tx\n"
                          "h\tempty.wav\tx\n"
                          "i\tblip.wav\tx\n"
                          "j\tlong.wav\tx\n"
                          "k\tpipe.wav\tx\n"
                          "l\tone.wav\tx\t2\n"
                          "m\tone.wav\tx\t0\t2\n"
                          "n\tlong.wav\ty\t0.5\n"
                          "o\t\tx\n"
                          "p\tone.wav\tx\tsoon\n");
    const char *const expected[] = {"m.tsv:3: gone.wav: cannot",
                                    "m.tsv:4: the id 'a' is also on line 2",
                                    "m.tsv:6: the text is empty",
                                    "m.tsv:7: the text has 11 characters",
                                    "m.tsv:8: more cells",
                                    "m.tsv:9: cut.wav: breaks off",
                                    "m.tsv:10: nan.wav: breaks off",
                                    "m.tsv:11: empty.wav: ",
                                    "m.tsv:12: blip.wav: lasts 0.050 s",
                                    "m.tsv:13: long.wav: longer than the limit of 3 s",
                                    "m.tsv:14: pipe.wav: a pipe",
                                    "m.tsv:15: one.wav: the start, 2 s, is beyond",
                                    "m.tsv:16: one.wav: the end, 2 s, is beyond",
                                    "m.tsv:18: no audio",
                                    "m.tsv:19: cannot read the start",
                                    NULL};
    Error error;
    Corpus corpus;
    Buffer notes = {0};
    CorpusRules rules = rules_noting(&notes);
    assert_false(corpus_open(&corpus, "m.tsv", &rules, &error));
    assert_contains(error.message, "m.tsv: 15 bad rows");
    assert_null(corpus.manifest.rows);
    assert_notes(&notes, expected);
    assert_skipped("m.tsv", expected,
                   "a|one.wav|e\u0301le\u0300ve  cafe\u0301\nn|long.wav|y start=0.5\n");
}

TEST(each_kind_of_manifest_carries_on_past_bad_rows)
{
    scratch_text("m.csv", "id,audio,text,speaker\na,one.wav,x,\nb,one.wav,x, y,\nc,one.wav,z,\n");
    assert_skipped("m.csv", (const char *[]){"m.csv:3: more cells", NULL},
                   "a|one.wav|x\nc|one.wav|z\n");
    scratch_text("m.jsonl", "{\"audio\": \"one.wav\"}\n{\"audio\": \n"
                            "{\"audio\": \"one.wav\", \"text\": \"x\"}\n");
    assert_skipped("m.jsonl", (const char *[]){"m.jsonl:1: no text", "m.jsonl:2: not a JSON", NULL},
                   "one.wav|one.wav|x\n");
    scratch_text("k/wav.scp", "a sox a.flac |\nb one.wav\nb two.wav\nc one.wav\n");
    scratch_text("k/text", "a x\nb y\nd z\n");
    assert_skipped("k",
                   (const char *[]){"k/wav.scp:3: the id 'b'", "k/wav.scp:1: a shell pipeline",
                                    "k/wav.scp:4: 'c' is not in", "k/text:3: 'd' is not in", NULL},
                   "b|one.wav|y\n");
    scratch_text("k/segments", "a a 0 1\nb b 0 1\nd b\n");
    assert_skipped("k",
                   (const char *[]){"k/wav.scp:3: ", "k/wav.scp:1: ", "k/segments:1: no audio",
                                    "k/segments:3: not a segment", NULL},
                   "b|one.wav|y end=1\n");
}

TEST(skipping_does_not_excuse_a_file_with_nothing_to_use)
{
    const char *const cases[][2] = {
        {"audio,text\none.wav,\n", "no usable rows"},
        {"audio,text\none.wav,x,y\none.wav,\"x\n", ":3: a quote opens"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        Corpus corpus;
        Buffer notes = {0};
        CorpusRules rules = rules_noting(&notes);
        rules.skip_bad_rows = true;
        scratch_text("m.csv", cases[i][0]);
        assert_false(corpus_open(&corpus, "m.csv", &rules, &error));
        assert_contains(error.message, cases[i][1]);
        assert_notes(&notes, (const char *[]){"m.csv:2: ", NULL});
    }
}

TEST(the_end_of_a_file_shows_its_length_and_whether_it_is_cut_short)
{
    const struct {
        Utterance row;
        size_t length;
    } cases[] = {
        {{.audio = "one.wav", .end = NAN}, 16000},
        {{.audio = "two.wav", .end = NAN}, 32000},
        {{.audio = "two.wav", .start = 0.5, .end = 1.25}, 12000},
        {{.audio = "two.wav", .start = 1, .end = 2.01}, 16000},
        {{.audio = "long.wav", .end = NAN}, 40001},
    };
    for (int thorough = 0; thorough < 2; thorough++) {
        Error error;
        size_t length = 0;
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            assert_ok(excerpt_measure(&cases[i].row, 40000, thorough, &length, &error), error);
            assert_int_equal(length, cases[i].length);
        }
        Utterance row = {.audio = "cut.wav", .end = NAN, .file = "m", .line = 7};
        assert_false(excerpt_measure(&row, 40000, thorough, &length, &error));
        assert_contains(error.message, "m:7: cut.wav: breaks off");
        row.audio = "nan.wav";
        assert_int_equal(excerpt_measure(&row, 40000, thorough, &length, &error), !thorough);
    }
}

/* Rows of 0.2 s. A count of 0 for the speakers leaves them unnamed. */
static Corpus open_many(int rows, int speakers, int recordings)
{
    Buffer text = {0};
    buffer_append_text(&text, "id\taudio\ttext\tstart\tend\tspeaker\n");
    for (int i = 0; i < rows; i++) {
        buffer_printf(&text, "u%d\t", i);
        for (int depth = 0; depth < i % recordings; depth++) buffer_append_text(&text, "./");
        buffer_printf(&text, "one.wav\tx\t0\t0.2\t%s%.0d\n", speakers ? "s" : "",
                      speakers ? i % speakers : 0);
    }
    Corpus corpus = open_text("many.tsv", text.data);
    buffer_free(&text);
    return corpus;
}

static bool stop_at_once(void *user, const char *activity, uint64_t done, uint64_t total)
{
    (void)activity;
    assert_true(done < total);
    ++*(int *)user;
    return false;
}

TEST(checking_can_be_cancelled)
{
    Corpus corpus = open_many(100, 0, 1);
    corpus_free(&corpus);
    Error error;
    int calls = 0;
    CorpusRules rules = {
        .longest_seconds = 3, .longest_text = 10, .progress = {stop_at_once, &calls}};
    assert_false(corpus_open(&corpus, "many.tsv", &rules, &error));
    assert_int_equal(error.status, ASR_ERROR_CANCELLED);
    assert_int_equal(calls, 1);
}

static uint64_t fingerprint(const char *name, const char *text)
{
    Corpus corpus = open_text(name, text);
    uint64_t result = corpus.fingerprint;
    corpus_free(&corpus);
    return result;
}

TEST(the_fingerprint_is_of_ids_texts_and_lengths)
{
    uint64_t first = fingerprint("f.csv", "id,audio,text\nab,one.wav,c\n");
    assert_true(first == fingerprint("moved/g.tsv", "text\tid\taudio\n\nc\tab\t../one.wav\n"));
    assert_true(first != fingerprint("f.csv", "id,audio,text\na,one.wav,bc\n"));
    assert_true(first != fingerprint("f.csv", "id,audio,text\nab,one.wav,d\n"));
    assert_true(first != fingerprint("f.csv", "id,audio,text\nab,two.wav,c\n"));
}

/* Returns the held rows' fingerprint. Rows whose numbers are equal modulo `period` stay together.
 */
static uint64_t assert_held_out(Corpus train, int period, size_t least, size_t most, uint64_t seed)
{
    Error error;
    Corpus valid;
    size_t rows = train.manifest.count;
    uint64_t whole = train.fingerprint;
    assert_ok(corpus_hold_out(&train, &valid, seed, &error), error);
    assert_in_range(valid.manifest.count, least, most);
    assert_int_equal(train.manifest.count + valid.manifest.count, rows);
    assert_true(train.fingerprint != whole);
    bool trained[200] = {0};
    for (size_t i = 0; i < train.manifest.count; i++)
        trained[strtol(train.manifest.rows[i].id + 1, NULL, 10) % period] = true;
    corpus_free(&train);
    for (size_t i = 0; i < valid.manifest.count; i++) {
        assert_false(trained[strtol(valid.manifest.rows[i].id + 1, NULL, 10) % period]);
        assert_int_equal(corpus_samples(&valid, i), 3200);
        assert_contains(valid.manifest.rows[i].file, "many.tsv");
    }
    uint64_t held = valid.fingerprint;
    corpus_free(&valid);
    return held;
}

TEST(speakers_are_held_out_or_else_recordings_or_else_rows)
{
    uint64_t held = assert_held_out(open_many(200, 50, 7), 50, 12, 12, 1);
    assert_true(held == assert_held_out(open_many(200, 50, 7), 50, 12, 12, 1));
    assert_true(held != assert_held_out(open_many(200, 50, 7), 50, 12, 12, 2));
    assert_held_out(open_many(200, 2, 25), 25, 16, 16, 1);
    assert_held_out(open_many(200, 0, 25), 25, 16, 16, 1);
    assert_held_out(open_many(190, 1, 2), 190, 10, 10, 1);
    assert_held_out(open_many(2, 0, 1), 2, 1, 1, 1);

    Error error;
    Corpus train = open_many(1, 0, 1), valid;
    assert_false(corpus_hold_out(&train, &valid, 1, &error));
    assert_contains(error.message, "many.tsv: one row is too few");
    corpus_free(&train);
}

TEST(times_and_channels_are_checked_against_the_recording)
{
    scratch_text("m", "id,audio,text,start,end,duration,channel\n"
                      "ms,one.wav,x,0,900,,\nlate,one.wav,x,500,900,,\nopen,one.wav,x,500,,,\n"
                      "part,two.wav,x,,,9,\nwhole,two.wav,x,,,2000,2\n"
                      "third,two.wav,x,,,,3\nodd,two.wav,x,,,,agent\nmono,one.wav,x,,,1.1,phone\n");
    assert_skipped(
        "m",
        (const char *[]){
            "m:2: one.wav: the end, 900 s, is beyond the recording's, 1.00 s; correct 'end'",
            "m:3: one.wav: the end, 900 s, is beyond the recording's, 1.00 s; correct 'end'",
            "m:4: one.wav: the start, 500 s, is beyond the recording's end, 1.00 s",
            "m:5: two.wav: lasts 2.00 s, but the row's 'duration' is 9 s",
            "m:7: two.wav: has 2 channels, and the row's 'channel' is not one of them",
            "m:8: two.wav: has 2 channels", NULL},
        "whole|two.wav|x channel=2\nmono|one.wav|x channel=-1\n");
}

TEST(a_row_hears_only_its_channel)
{
    save("left.wav", tone_wav(16000, 2, 2, (double[]){1, 0}));
    Corpus corpus = open_text("m", "id,audio,text,channel\nl,left.wav,x,1\nr,left.wav,x,2\n");
    for (int i = 0; i < 2; i++) {
        Error error;
        float samples[1000], peak = 0;
        assert_ok(excerpt_read(&corpus.manifest.rows[i], samples, COUNT_OF(samples), &error),
                  error);
        for (size_t k = 0; k < COUNT_OF(samples); k++) peak = fmaxf(peak, samples[k]);
        assert_true(i ? peak == 0 : peak > 0.1);
    }
    corpus_free(&corpus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bad_row_is_reported_in_order),
        cmocka_unit_test(each_kind_of_manifest_carries_on_past_bad_rows),
        cmocka_unit_test(skipping_does_not_excuse_a_file_with_nothing_to_use),
        cmocka_unit_test(the_end_of_a_file_shows_its_length_and_whether_it_is_cut_short),
        cmocka_unit_test(checking_can_be_cancelled),
        cmocka_unit_test(the_fingerprint_is_of_ids_texts_and_lengths),
        cmocka_unit_test(speakers_are_held_out_or_else_recordings_or_else_rows),
        cmocka_unit_test(times_and_channels_are_checked_against_the_recording),
        cmocka_unit_test(a_row_hears_only_its_channel),
    };
    return cmocka_run_group_tests(tests, make_recordings, NULL);
}
