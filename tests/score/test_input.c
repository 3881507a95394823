#include "score/input/transcripts.h"
#include "tests/data/rows.h"

static bool read_pair(const char *reference, const char *hypothesis, TranscriptForm form,
                      Manifest out[2], TranscriptForm found[2], Error *error)
{
    scratch_text("ref", reference);
    scratch_text("hyp", hypothesis);
    return transcripts_read(
        (ScoredPaths){(const char *[]){"ref", "hyp"}, 2, .forms = (TranscriptForm[]){form, form}},
        out, found, error);
}

static void reads_as(const char *reference, const char *hypothesis, TranscriptForm form,
                     const char *reference_rows, const char *hypothesis_rows)
{
    Error error;
    Manifest out[2];
    assert_ok(read_pair(reference, hypothesis, form, out, NULL, &error), error);
    assert_rows(&out[0], reference_rows);
    assert_rows(&out[1], hypothesis_rows);
}

static void both_are(TranscriptForm form, const char *reference, const char *hypothesis)
{
    Error error;
    Manifest out[2];
    TranscriptForm found[2];
    if (!read_pair(reference, hypothesis, FORM_AUTO, out, found, &error))
        fail_msg("%s: %s", reference, error.message);
    if (found[0] != form || found[1] != form)
        fail_msg("%s: forms %d and %d", reference, found[0], found[1]);
    manifest_free(&out[0]);
    manifest_free(&out[1]);
}

static void refuses(const char *reference, const char *hypothesis, const char *message)
{
    Error error;
    Manifest out[2];
    if (read_pair(reference, hypothesis, FORM_AUTO, out, NULL, &error))
        fail_msg("accepted: %s", reference);
    assert_contains(error.message, message);
    assert_null(out[0].rows);
}

TEST(reads_each_form)
{
    reads_as("id\ttext\nu1\tone\nu2\ttwo\n", "\ufeffID,Text\r\nu2\r\nu1,won\r\n", FORM_AUTO,
             "u1|~|one\nu2|~|two\n", "u2|~|\nu1|~|won\n");
    reads_as(";; a note\n{ um / uh } (so) one (ann-1)\ntwo(bob_2_b)\n", "(ann-1)\nto (u3)\n",
             FORM_AUTO, "ann-1|~|{ um / uh } (so) one speaker=ann\nbob_2_b|~|two speaker=bob\n",
             "ann-1|~| speaker=ann\nu3|~|to\n");
    reads_as("u1 one (noise)\n\nu2\ttwo (noise)\n", "u2 to\nu1\n", FORM_AUTO,
             "u1|~|one (noise)\nu2|~|two (noise)\n", "u2|~|to\nu1|~|\n");
}

TEST(plain_lines_keep_their_blanks)
{
    reads_as("a b\r\n\r\nc\r\nd\r\n\r\n\r\n", "\nb\nc\n\n", FORM_AUTO,
             "1|~|a b\n2|~|\n3|~|c\n4|~|d\n", "1|~|\n2|~|b\n3|~|c\n4|~|\n");
    reads_as("yes please", "\n", FORM_AUTO, "1|~|yes please\n", "1|~|\n");
    reads_as("u1 yes\n", "", FORM_AUTO, "u1|~|yes\n", "");
}

TEST(forms_may_differ)
{
    reads_as("id\ttext\nann\tone\nbob\ttwo\n", "bob to\nann won\n", FORM_AUTO,
             "ann|~|one\nbob|~|two\n", "bob|~|to\nann|~|won\n");
    reads_as("one (ann)\n", "id\ttext\nann\twon\n", FORM_AUTO, "ann|~|one\n", "ann|~|won\n");
    reads_as("start,end,text\n0,1,one\n", "won\n", FORM_AUTO, "1|~|one end=1\n", "1|~|won\n");
    reads_as("id\ttext\nu1\tone\n", "won\ntoo\n", FORM_AUTO, "u1|~|one\n", "u1|~|won too\n");
    refuses("name,text\nann,one\n", "name,text\nann,one\n", "ref:2: no id");
}

TEST(a_manifest_pairs_with_its_own_transcription)
{
    reads_as("file_name,sentence\nmy a.wav,one\n", "id\ttext\nmy a.wav\twon\n", FORM_AUTO,
             "my a.wav|my a.wav|one\n", "my a.wav|~|won\n");
}

TEST(a_hypothesis_prefers_pred_text)
{
    const char *both = "{\"audio_filepath\":\"a\",\"text\":\"one\",\"pred_text\":\"\"}\n";
    reads_as(both, both, FORM_AUTO, "a|a|one\n", "a|a|\n");
    refuses(both, "{\"id\":1,\"text\":\"x\"}\n{\"id\":2,\"pred_text\":\"y\"}\n",
            "hyp:1: no pred_text");
}

TEST(ids_are_recognised_even_when_rows_are_missing)
{
    static const char *const cases[][2] = {
        {"u1 a b\n", "u1 a c\n"},
        {"u1 a\nu2 b\nu3 c\n", "u3 c\nu1 a\n"},
        {"u1 a\nu2 b\n", "u7 a\nu8 b\n"},
        {"talk1 a\ntalk2 b\n", "talk2 b\n"},
        {"19-198-1 a\n26-495-2 b\n", "26-495-2 b\n"},
        {"an406-fcaw-b a\ncen1-fash-b b\n", "cen1-fash-b\n"},
        {"0007 a\n0042 b\n", "0007 a\n"},
        {"1 a\n2 b\n3 c\n", "1 a\n3 c\n"},
        {"spk_a a\nspk_b b\n", "spk_b b\n"},
        {"intro.wav a\noutro.WAV b\n", "outro.WAV b\n"},
        {"ann\ta\nbob\tb\n", "bob\tb\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) both_are(FORM_KALDI, cases[i][0], cases[i][1]);
    refuses("u1 a\nu2 b\n", "u1 a\nu1 b\n", "hyp:2: the id 'u1' is also on line 1");
}

TEST(sentences_keep_their_first_and_last_words)
{
    static const char *const sentences[] = {
        "hello there\ngood morning\nwhat a day\n",
        "well-known facts (laughs)\n",
        "1984 was a year\nwe met then\nit rained (2019)\n",
        "yes\nno\n",
        "1\n2\n3\n",
        "[music] well, text me\n",
        "Send video, audio, text, or both\nthank you\n",
        "我有3个苹果 好\n他在2020年来了 是\n",
    };
    for (size_t i = 0; i < COUNT_OF(sentences); i++)
        both_are(FORM_LINES, sentences[i], sentences[i]);
    both_are(FORM_LINES, "20 people came\n", "twenty people came\n");
}

TEST(doubt_names_the_option)
{
    static const char *const cases[][3] = {
        {"1984 was cold\n2001 was not\n", "1984 was old\n2001 was hot\n", "ref:1: cannot"},
        {"MP3 players\nCOVID-19 spread\n", "MP3 layers\nCOVID-19 bread\n", "--form kaldi"},
        {"ann one\nbob two\n", "bob two\nann one\n", "--form kaldi"},
        {"ann one\nbob two\ncy three\n", "ann one\ncy three\n", "--form kaldi"},
        {"u1 one\nu2 two\n", "one\ntwo\n", "hyp:1: cannot tell"},
        {"u1 one\nu2 two\nand more\n", "u1 one\nu2 two\n", "ref:3: cannot tell"},
        {"utt\tref\nu1\tone\n", "utt\thyp\nu1\tone\n", "ref:1: cannot tell"},
        {"one (ann)\ntwo (bob)\n", "won (ann)\nto (bob)\n", "--form trn"},
        {"text\none\n", "text\nwon\n", "--form table"},
        {"a (u1)\nb (u2)\nc\n", "a (u1)\n", "ref:3: no (id) ends this line"},
        {"u1,one\nu2,two\n", "one\n", "ref: a table with no header"},
        {"u1\ta.wav\tone\n", "u1\tone\n", "ref: a table with no header"},
        {"a b\nc d\ne f\n", "c d\ne f\ng h\n", "--form prose"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) refuses(cases[i][0], cases[i][1], cases[i][2]);
}

TEST(running_text_is_not_paired_by_line)
{
    both_are(FORM_PROSE, "Well,\nhave you had any pain?\nNot that I know of.\n",
             "Well, have you had any pain?\nRight.\nNot that I know of.\n");
    both_are(FORM_PROSE, "It was a dark night. The rain fell.\n",
             "It was a dark night.\nThe rain fell.\n");
    both_are(FORM_PROSE, "It was dark.\n\nIt rained.\n", "It was dark.\nIt rained.\n");
    both_are(FORM_PROSE, "今天天气很好。我们去公园。\n", "今天天气很好\n我们去公园\n");
    both_are(FORM_LINES, "it was dark\nthe rain fell\nthe end\n", "it was dark\nthe end\n");
    reads_as("Ann: Yes?\nBob: No.\nAnn: Why: is it?\n", "yes no\nwhy\n", FORM_AUTO,
             "ref|~|Yes? No. Why: is it?\n", "ref|~|yes no why\n");
    reads_as("a b\nc\n", "1\t-0.1000\ta b\n2\t-0.2000\ta p\n1\t-0.3000\tc\n", FORM_AUTO,
             "ref|~|a b c\n", "ref|~|a b c\n");
    reads_as("Dr. Lee\tIs it so? Why not?\nSam Roe\tNo.\nDr. Lee\tWell.\n",
             "is it so\nwhy not no well\n", FORM_AUTO, "ref|~|Is it so? Why not? No. Well.\n",
             "ref|~|is it so why not no well\n");
    reads_as("a\nb\n", "a\nb\n", FORM_PROSE, "ref|~|a b\n", "ref|~|a b\n");
}

TEST(names_in_a_tables_cells_are_no_words)
{
    const char *said = "id\ttext\nu1\tNote: one\nu2\ttwo\n", *rows = "u1|~|Note: one\nu2|~|two\n";
    reads_as(said, "id\ttext\nu1\tChannel 1: a Channel 2: b: c\nu2\t\n", FORM_AUTO, rows,
             "u1|~|a b: c\nu2|~|\n");
    reads_as(said, "id\ttext\nu1\tAda King: a. Bob: b Ada King: c\nu2\tBob: d\n", FORM_AUTO, rows,
             "u1|~|a. b c\nu2|~|d\n");
}

TEST(a_named_form_is_obeyed)
{
    reads_as("u1 a\n", "id\ttext\n", FORM_LINES, "1|~|u1 a\n", "1|~|id text\n");
    reads_as("ann a\n", "ann b\n", FORM_KALDI, "ann|~|a\n", "ann|~|b\n");
    reads_as("a (ann)\n", "b (ann)\n", FORM_TRN, "ann|~|a\n", "ann|~|b\n");
    reads_as("text\na\n", "text\nb\n", FORM_TABLE, "1|~|a\n", "1|~|b\n");
}

TEST(reads_a_folder_a_pipe_and_a_file_together)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "ann won\n", 8), 8);
    close(ends[1]);
    char piped[32];
    snprintf(piped, sizeof piped, "/dev/fd/%d", ends[0]);
    scratch_text("data/text", "ann one\n");
    scratch_text("hyp", "on (ann)\n");
    Error error;
    Manifest out[3];
    assert_ok(transcripts_read((ScoredPaths){(const char *[]){"data", piped, "hyp"}, .count = 3},
                               out, NULL, &error),
              error);
    assert_rows(&out[0], "ann|~|one\n");
    assert_rows(&out[1], "ann|~|won\n");
    assert_rows(&out[2], "ann|~|on\n");
    close(ends[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_form),
        cmocka_unit_test(plain_lines_keep_their_blanks),
        cmocka_unit_test(forms_may_differ),
        cmocka_unit_test(a_manifest_pairs_with_its_own_transcription),
        cmocka_unit_test(a_hypothesis_prefers_pred_text),
        cmocka_unit_test(ids_are_recognised_even_when_rows_are_missing),
        cmocka_unit_test(sentences_keep_their_first_and_last_words),
        cmocka_unit_test(doubt_names_the_option),
        cmocka_unit_test(running_text_is_not_paired_by_line),
        cmocka_unit_test(names_in_a_tables_cells_are_no_words),
        cmocka_unit_test(a_named_form_is_obeyed),
        cmocka_unit_test(reads_a_folder_a_pipe_and_a_file_together),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
