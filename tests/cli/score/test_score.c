#include "base/json.h"
#include "tests/support/testing.h"

static int write_files(void **state)
{
    (void)state;
    scratch_text("ref.tsv", "id\ttext\tspeaker\ttranslation\n"
                            "u1\tThe cat sat down.\tann\tLe chat est assis ici\n"
                            "u2\tThe dog ran far away\tbob\tLe chien court loin\n"
                            "u3\tYes\tann\tOui\n");
    scratch_text("hyp.tsv", "id\ttext\nu3\tyes\nu2\ta dog ran\nu1\ta cat sat right down\n");
    return 0;
}

static Run score(const char *arguments)
{
    return run_shell("\"$ASR_PROGRAM\" score %s", arguments);
}

/* `expected` is JSON with ' for ". The report may have more keys at its top level. */
static void expect_json(const char *arguments, const char *expected)
{
    Error error;
    Run run = run_shell("\"$ASR_PROGRAM\" score --json %s", arguments);
    if (run.status != 0) fail_msg("status %d: %s", run.status, run.err);
    char *text = text_format(&error, "%s", expected);
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
    json_t *report = json_parse_object(run.out, strlen(run.out), "report", &error);
    json_t *wanted = json_parse_object(text, strlen(text), "expected", &error), *value = NULL;
    assert_ok(report && wanted, error);
    const char *key = NULL;
    json_object_foreach(wanted, key, value)
    {
        if (!json_equal(json_object_get(report, key), value)) fail_msg("%s in %s", key, run.out);
    }
    json_decref(report);
    json_decref(wanted);
    free(text);
}

static void expect_failure(const char *arguments, int status, const char *message)
{
    Run run = score(arguments);
    assert_int_equal(run.status, status);
    assert_string_equal(run.out, "");
    assert_contains(run.err, message);
}

TEST(rows_pair_by_id_and_the_report_names_its_normaliser)
{
    expect_json("ref.tsv hyp.tsv", "{'wer':50.0, 'words':10, 'substitutions':2, 'deletions':2,"
                                   "'insertions':1, 'normalizer':'basic', 'interval':null}");
    expect_json("--normalize none ref.tsv - <hyp.tsv", "{'wer':70.0, 'normalizer':'none'}");
    expect_json("--cer ref.tsv hyp.tsv", "{'cer':53.85, 'characters':39}");
    expect_json("--cer --ignore-spaces ref.tsv hyp.tsv", "{'cer':56.25, 'characters':32}");
}

TEST(details_show_differences_confusions_and_speakers)
{
    assert_string_equal(
        score("--details ref.tsv hyp.tsv").out,
        "u1: 2 wrong in 4\n"
        "  REF the cat sat ***** down\n"
        "  HYP a   cat sat right down\n"
        "      S           I\n\n"
        "u2: 3 wrong in 5\n"
        "  REF the dog ran far away\n"
        "  HYP a   dog ran *** ****\n"
        "      S           D   D\n\n"
        "Commonest errors\n"
        "  count  reference              hypothesis\n"
        "      2  the                    a\n"
        "      1  (inserted)             right\n"
        "      1  away                   (deleted)\n"
        "      1  far                    (deleted)\n\n"
        "Speaker                utterances       words     sub     del     ins     WER\n"
        "ann                             2           5       1       0       1   40.00\n"
        "bob                             1           5       1       2       0   60.00\n\n"
        "hyp.tsv\n"
        "  WER 50.00%\n"
        "  5 errors in 10 words: 2 substitutions, 2 deletions, 1 insertion\n"
        "  errors in 2 of 3 utterances\n"
        "Normaliser: basic\n"
        "Intervals need at least 10 utterances.\n");
}

TEST(details_keep_wide_and_control_characters_in_place)
{
    scratch_text("wide.trn", "你好 \"a\x1b\" end (s-1)\n");
    scratch_text("narrow.trn", "x b end (s-1)\n");
    assert_contains(score("--details --normalize none wide.trn narrow.trn").out,
                    "  REF 你好 \"a?\" end\n  HYP x    b    end\n      S    S\n");
    expect_json("--details narrow.trn wide.trn",
                "{'differences':[{'id':'s-1', 'reference':'x b end', 'hypothesis':'你好 a end',"
                "'edits':'SS='}], 'confusions':[{'reference':'b', 'hypothesis':'a', 'count':1},"
                "{'reference':'x', 'hypothesis':'你好', 'count':1}], 'speakers':[{'speaker':'s',"
                "'utterances':1, 'wer':66.67, 'words':3, 'substitutions':2, 'deletions':0,"
                "'insertions':0}]}");
}

TEST(missing_and_extra_hypotheses_are_reported)
{
    scratch_text("some.tsv", "id\ttext\nu1\tthe cat sat down\nu9\tmore\nu3\tyes\n");
    expect_failure("ref.tsv some.tsv", 1, "ref.tsv:3: 'u2' has no hypothesis in some.tsv");
    expect_json("--allow-missing ref.tsv some.tsv", "{'deletions':5, 'missing':1, 'extra':1}");
    Run run = score("--allow-missing ref.tsv some.tsv");
    assert_contains(run.err, "warning: some.tsv:3: 'u9' is not in ref.tsv");
    assert_contains(run.out, "1 missing, and scored as empty\n  1 with no reference");
    scratch_text("other.tsv", "id\ttext\nv1\tyes\n");
    expect_failure("--allow-missing ref.tsv other.tsv", 1, "other.tsv: shares no id with ref.tsv");
}

TEST(plain_lines_pair_in_order)
{
    scratch_text("two.txt", "the cat\nthe dog\n");
    scratch_text("three.txt", "the cat\nthe dog\nthe cow\n");
    expect_failure("--allow-missing two.txt three.txt", 1, "three.txt:3: nothing to pair");
    expect_failure("three.txt two.txt", 1, "three.txt:3: nothing to pair");
    expect_json("--allow-missing three.txt two.txt", "{'insertions':0, 'deletions':2}");
    expect_failure("--hyp-form lines ref.tsv three.txt", 1, "three.txt: read as plain lines");
}

TEST(the_form_can_be_named_for_each_side)
{
    scratch_text("a.txt", "left go on\nright stop\n");
    scratch_text("b.txt", "right stop\nleft go in\n");
    scratch_text("c.txt", "stop (right)\ngo in (left)\n");
    expect_json("--form kaldi a.txt b.txt", "{'words':3, 'wer':33.33}");
    expect_json("--form lines a.txt b.txt", "{'words':5, 'wer':120.0}");
    expect_json("--form kaldi --hyp-form trn a.txt c.txt", "{'words':3, 'wer':33.33}");
}

TEST(translations_are_scored_against_their_column)
{
    scratch_text("fr.tsv", "id\ttext\nu1\tle chat est assis ici\nu2\tle chien court loin\nu3\t\n");
    /* Every n-gram is right, so BLEU is the brevity penalty: exp(1 - 10/9). */
    expect_json("--bleu ref.tsv fr.tsv", "{'bleu':89.48, 'against':'translation', 'wer':10.0}");
    expect_json("--against translation ref.tsv fr.tsv", "{'wer':10.0}");
    expect_json("--bleu --against text ref.tsv fr.tsv", "{'bleu':0.0, 'against':'text'}");
    expect_json("--bleu fr.tsv fr.tsv", "{'bleu':100.0, 'chrf':100.0, 'against':'text'}");
    expect_failure("--against translation hyp.tsv fr.tsv", 1, "hyp.tsv:2: 'u3' has no translation");

    run_shell("cut -f 1,4 ref.tsv >only.tsv");
    expect_json("--bleu only.tsv fr.tsv", "{'bleu':89.48, 'against':'translation'}");
    expect_json("--against translation only.tsv fr.tsv", "{'wer':10.0}");
    expect_failure("only.tsv fr.tsv", 1, "only.tsv:2: 'u1' has no text");
    expect_failure("--bleu fr.tsv only.tsv", 1, "only.tsv:1: no column is named 'text'");
    scratch_text("only.jsonl", "{\"id\": \"u3\", \"translation\": \"Oui\"}\n");
    expect_json("--against translation only.jsonl fr.tsv", "{'words':1, 'deletions':1}");
}

TEST(two_systems_are_compared)
{
    run_shell("yes 'a b c d' | head -n 30 >said; sed s/d/x/ said >poor; sed 1s/x/d/ poor >close");
    expect_json("--resamples 999 said poor said",
                "{'interval':[25.0,25.0], 'comparison':{'wer':{'difference':-25.0,"
                "'interval':[-25.0,-25.0], 'p_value':0.001, 'significant':true}}}");
    Run run = score("--bleu --resamples 999 said said poor");
    assert_contains(run.out, "WER +25.00 (95% interval 25.00 to 25.00), p = 0.001: the first is");
    assert_contains(strstr(run.out, "BLEU -"), "the first is significantly better");
    assert_contains(score("said poor close").out, "p = 1: no significant difference");
    assert_contains(score("--resamples 0 said poor close").out, "WER -0.83\n");
}

TEST(empty_references_give_counts_but_no_rate)
{
    scratch_text("silent.tsv", "id\ttext\nu1\t\nu2\t\nu3\t...\n");
    expect_json("silent.tsv hyp.tsv", "{'wer':null, 'words':0, 'insertions':9}");
    assert_contains(score("silent.tsv hyp.tsv").out, "no WER, since the references are empty");
    scratch_text("empty", "");
    expect_failure("empty hyp.tsv", 1, "empty: holds no references");
}

TEST(wrong_usage_has_status_2)
{
    expect_failure("ref.tsv", 2, "see 'asr score --help'");
    expect_failure("- -", 2, "only one");
    expect_failure("--ignore-spaces ref.tsv hyp.tsv", 2, "only with --cer");
    expect_failure("ref.tsv absent.tsv", 1, "absent.tsv");
}

TEST(the_recipe_does_the_same_job)
{
    char *script = realpath("recipes/score.sh", NULL);
    assert_string_equal(run_shell("'%s' --cer ref.tsv hyp.tsv", script).out,
                        score("--cer ref.tsv hyp.tsv").out);
    assert_int_equal(run_shell("'%s' ref.tsv", script).status, 2);
    free(script);
}

TEST(folders_of_text_files_pair_by_path)
{
    scratch_text("truth/a.txt", "one two\nthree\n");
    scratch_text("truth/deep/a.txt", "four\n");
    scratch_text("truth/.hidden/b.txt", "never\n");
    scratch_text("truth/a.srt", "never\n");
    scratch_text("guess/a.txt", "\xef\xbb\xbfone\r\n\r\ntwo tree");
    scratch_text("guess/deep/a.txt", "");
    expect_json("truth guess/",
                "{'words': 4, 'substitutions': 1, 'deletions': 1, 'utterances': 2}");
    scratch_text("truth/b.txt", "five\n");
    expect_failure("truth guess", 1, "truth/b.txt:1: 'b' has no hypothesis in guess");
    scratch_text("bare/a.wav", "");
    expect_failure("truth bare", 1, "bare: holds neither transcripts");
}

TEST(ctm_pairs_by_recording_and_sentence_marks_are_not_words)
{
    scratch_text("words.ctm", ";; made by hand\nu1 1 0.75 0.25 cat\nu3 1 0.10 0.25 yes\n"
                              "u1 1 0.50 0.25 the 0.9\n");
    expect_json("--allow-missing ref.tsv words.ctm", "{'deletions': 7, 'wer': 70.0, 'missing': 1}");
    scratch_text("sphinx.trn", "<s> the cat </s> (u-1)\n<s> </s> (u-2)\n");
    scratch_text("bare.trn", "the cat (u-1)\n(u-2)\n");
    expect_json("sphinx.trn bare.trn", "{'words': 2, 'deletions': 0}");
}

TEST(wide_text_and_terminal_colours_change_nothing)
{
    scratch_text("said.tsv", "id\ttext\n-1\t- déjà vu\nu\x1b[2J\tred light\n");
    scratch_text("heard.tsv",
                 "id\ttext\n'-1\t'- déjà vu\n'u\\u001b[2J\t\x1b[1;31mred\x1b[0m night\n");
    Run run = run_shell("iconv -f UTF-8 -t UTF-16 said.tsv >wide.tsv && "
                        "\"$ASR_PROGRAM\" score --details wide.tsv heard.tsv");
    assert_contains(run.out, "1 error in 4 words");
    assert_contains(run.out, "u?[2J: 1 wrong in 2");
}

/* Two people, of whom the second's last word is misheard and the first's reply is given to him. */
static void write_talk(void)
{
    scratch_text("turns.tsv", "audio\tspeaker\tstart\tend\ttext\n"
                              "wav/talk.flac\tdoctor\t0\t4\tDoes it hurt {here} & <now>?\n"
                              "wav/talk.flac\tpatient\t4\t8\tOnly at 10:30, when I cough.\n"
                              "wav/talk.flac\tdoctor\t8\t10\tRight.\n");
    scratch_text("talk.json",
                 "{\"file\": \"rec/talk.flac\", \"left_out\": [{\"start\": 20, \"end\": 30}],\n"
                 "\"segments\": [\n"
                 "{\"start\":0, \"end\":4, \"speaker\":\"Speaker 1\", "
                 "\"text\":\" Does it hurt {here} & <now>?\"},\n"
                 "{\"start\":4, \"end\":8, \"speaker\":\"Speaker 2\", "
                 "\"text\":\" Only at 10:30, when I laugh.\"},\n"
                 "{\"start\":8, \"end\":10, \"speaker\":\"Speaker 2\", \"text\":\" Right.\"}]}\n");
    assert_int_equal(run_shell("\"$ASR_PROGRAM\" convert talk.json --force -o all/ "
                               "-f txt,json,srt,vtt,ass,tsv,ctm,textgrid,md,docx,rttm")
                         .status,
                     0);
}

TEST(our_table_keeps_its_milliseconds_through_a_spreadsheet)
{
    scratch_text("seconds.csv", "start,end,speaker,text\n0,4,A,Does it hurt?\n4,8,B,Not now.\n");
    scratch_text("saved.csv", "Speaker,Start,End,Text\nA,0,4000,Does it hurt?\nB,4000,6000,No.\n");
    expect_json("--speakers seconds.csv saved.csv", "{'der': 25.0}");
}

TEST(every_format_that_we_write_gives_the_same_figures)
{
    static const char *const names[] = {"talk.txt", "talk.json",     "talk.srt", "talk.vtt",
                                        "talk.ass", "talk.tsv",      "talk.md",  "talk.docx",
                                        "",         "talk.TextGrid", "talk.ctm"};
    write_talk();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char arguments[100];
        snprintf(arguments, sizeof arguments, "turns.tsv all/%s", names[i]);
        expect_json(arguments, "{'words': 13, 'wer': 7.69}");
        snprintf(arguments, sizeof arguments, "all/%s talk.json", names[i]);
        expect_json(arguments, "{'words': 13, 'wer': 0.0}");
        snprintf(arguments, sizeof arguments, "--speakers turns.tsv all/%s", names[i]);
        if (i + 1 < COUNT_OF(names)) expect_json(arguments, "{'wder': 7.69, 'cpwer': 23.08}");
    }
    expect_failure("--speakers turns.tsv all/talk.ctm", 1, "does not say who speaks");
    expect_failure("turns.tsv all/talk.rttm", 1, "score it with --speakers");
    scratch_text("bad.docx", "text");
    expect_failure("turns.tsv bad.docx", 1, "bad.docx: not a whole zip archive; save it");
}

TEST(der_states_its_collar_and_overlap)
{
    write_talk();
    assert_string_equal(score("--speakers turns.tsv talk.json").out,
                        "talk.json\n"
                        "  DER 20.00%: 0.00 s missed, 0.00 s false alarm and 2.00 s confused, in "
                        "10.00 s of speech\n"
                        "  WDER 7.69%: the wrong speaker for 1 of 13 words that align\n"
                        "  cpWER 23.08%: 3 errors in 13 words, speaker by speaker\n"
                        "  WER 7.69%: 1 error in 13 words, whoever said them\n"
                        "  the wrong number of speakers in 0 of 1 recording\n"
                        "Collar: 0 s on each side; overlap is scored\n"
                        "Normaliser: basic\n");
    expect_json("--speakers turns.tsv all/talk.tsv", "{'der': 20.0}");
    scratch_text("truth.rttm", "SPKR-INFO talk 1 <NA> <NA> <NA> unknown a <NA> <NA>\r\n"
                               "SPEAKER talk 1 0 5 <NA> <NA> a <NA> <NA>\r\n"
                               "SPEAKER talk 1 4.0 6.0 <NA> <NA> b <NA> <NA>\r\n");
    expect_json("--speakers truth.rttm all/talk.rttm", "{'missed': 1.0, 'speech': 11.0}");
    expect_json("--speakers --skip-overlap truth.rttm all", "{'der': 0.0, 'speech': 9.0}");
    expect_json("--speakers --collar 0.25 truth.rttm - <all/talk.rttm",
                "{'missed': 0.5, 'speech': 9.0, 'collar': 0.25}");
    scratch_text("part.uem", "talk 1 2 4.5\n");
    expect_json("--speakers --uem part.uem truth.rttm talk.json", "{'missed': 0.5, 'speech': 3.0}");
    scratch_text("silent.rttm", "");
    expect_json("--speakers truth.rttm silent.rttm", "{'der': 100.0}");
    scratch_text("bad.rttm", "SPEAKER talk 1 0 5 <NA> <NA> Ann Lee <NA> <NA>\n");
    expect_failure("--speakers bad.rttm talk.json", 1, "bad.rttm:1: cannot read");
    expect_failure("--speakers truth.rttm all/talk.txt", 1, "lacks times");
    expect_failure("--speakers --collar 1 turns.tsv all/talk.txt", 2, "there is no DER");
    expect_failure("--collar 1 turns.tsv talk.json", 2, "only with --speakers");
}

TEST(a_manifest_finds_its_recordings_in_an_output_folder)
{
    scratch_text("set.tsv", "id\taudio\ttext\nx/1\tdata/a/my talk.wav\tone two\n"
                            "x/2\tdata/b/my talk.wav\tthree\n");
    scratch_text("by_audio/a/my talk.txt", "one\ntwo\n");
    scratch_text("by_audio/b/my talk.srt", "1\n00:00:01,000 --> 00:00:02,000\n<i>tree</i>\n");
    scratch_text("by_audio/list.tsv", "id\taudio\n");
    expect_json("set.tsv by_audio", "{'wer': 33.33, 'utterances': 2, 'extra': 0}");
    scratch_text("by_id/x_1.txt", "one two");
    expect_failure("set.tsv by_id", 1, "set.tsv:3: 'x/2' has no hypothesis");
    Run run = score("set.tsv by_id/x_1.txt");
    assert_contains(run.out, "0 errors in 2 words");
    assert_contains(run.err, "the other 1 in set.tsv are not scored");
    scratch_text("my talk.txt", "three\n");
    expect_failure("set.tsv 'my talk.txt'", 1, "which set.tsv does not have");

    scratch_text("parts.tsv", "id\taudio\ttext\tstart\tend\np2\tc.wav\ttwo\t1\t2\n"
                              "p1\tc.wav\tone\t0\t1\n");
    scratch_text("by_part/p1.txt", "one");
    scratch_text("by_part/p2.txt", "too");
    expect_json("parts.tsv by_part", "{'wer': 50.0, 'utterances': 2}");
    scratch_text("whole.tsv", "id\ttext\nc\tone two\n");
    expect_json("parts.tsv whole.tsv", "{'wer': 0.0, 'utterances': 1}");
}

TEST(scripts_without_spaces_are_scored_by_character)
{
    scratch_text("ja.txt", "今日は、いい天気です。\n");
    scratch_text("ja2.txt", "今日はいい 電気です\n");
    expect_json("ja.txt ja2.txt", "{'cer': 11.11, 'characters': 9, 'ignore_spaces': true}");
    expect_json("--wer ja.txt ja2.txt", "{'wer': 100.0}");
    expect_failure("--wer --cer ja.txt ja2.txt", 2, "either");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_pair_by_id_and_the_report_names_its_normaliser),
        cmocka_unit_test(details_show_differences_confusions_and_speakers),
        cmocka_unit_test(details_keep_wide_and_control_characters_in_place),
        cmocka_unit_test(missing_and_extra_hypotheses_are_reported),
        cmocka_unit_test(plain_lines_pair_in_order),
        cmocka_unit_test(the_form_can_be_named_for_each_side),
        cmocka_unit_test(translations_are_scored_against_their_column),
        cmocka_unit_test(two_systems_are_compared),
        cmocka_unit_test(empty_references_give_counts_but_no_rate),
        cmocka_unit_test(wrong_usage_has_status_2),
        cmocka_unit_test(the_recipe_does_the_same_job),
        cmocka_unit_test(folders_of_text_files_pair_by_path),
        cmocka_unit_test(ctm_pairs_by_recording_and_sentence_marks_are_not_words),
        cmocka_unit_test(wide_text_and_terminal_colours_change_nothing),
        cmocka_unit_test(our_table_keeps_its_milliseconds_through_a_spreadsheet),
        cmocka_unit_test(every_format_that_we_write_gives_the_same_figures),
        cmocka_unit_test(der_states_its_collar_and_overlap),
        cmocka_unit_test(a_manifest_finds_its_recordings_in_an_output_folder),
        cmocka_unit_test(scripts_without_spaces_are_scored_by_character),
    };
    return cmocka_run_group_tests(tests, write_files, NULL);
}
