/* The readers of subtitles, TextGrids and plain text, and what is left once cues are cleaned. */
#include "tests/support/testing.h"

#include "transcript/documents/spoken_text.h"

#define SEEDS "tests/fuzz/seeds/"
#define TIMES "00:00:01,000 --> 00:00:02,000\n"

/* "START-END SPEAKER> TEXT|" for each, with a ? after a doubtful one. Frees the cues. */
static const char *describe(Cues *cues, Cleaning cleaning, bool with_times)
{
    static Buffer text;
    Error error;
    assert_ok(cues_keep_spoken(cues, cleaning, &error), error);
    buffer_truncate(&text, 0);
    for (size_t i = 0; i < cues->count; i++) {
        const Cue *cue = &cues->items[i];
        if (with_times) buffer_printf(&text, "%g-%g ", cue->start, cue->end);
        if (cue->speaker) buffer_printf(&text, "%s> ", cue->speaker);
        buffer_printf(&text, "%s%s|", cue->text, cue->doubt ? " ?" : "");
    }
    cues_free(cues);
    return buffer_text(&text);
}

static const char *subtitles_in(const char *path, bool with_times)
{
    static Error error;
    Cues cues = {0};
    if (cues_read_subtitles(path, &cues, &error))
        return describe(&cues, (Cleaning){.is_subtitle = true}, with_times);
    cues_free(&cues);
    return error.message;
}

static const char *subtitles(const char *content)
{
    return subtitles_in(scratch_text("a.srt", content), true);
}

static const char *grid_in(const char *path, const char *tiers)
{
    static Error error;
    Cues cues = {0};
    if (cues_read_textgrid(path, (TierChoice){tiers, NULL}, &cues, &(Cues){0}, &error))
        return describe(&cues, (Cleaning){0}, true);
    cues_free(&cues);
    return error.message;
}

/* The long sample, through a filter. */
static const char *changed_grid(const char *filter)
{
    scratch_text("long", read_text(SEEDS "textgrid/long"));
    assert_int_equal(run_shell("<long %s >a.TextGrid", filter).status, 0);
    return grid_in(scratch_path("a.TextGrid"), "speech");
}

TEST(subtitles_give_their_times_and_spoken_words)
{
    assert_string_equal(subtitles_in(SEEDS "subtitles/srt", true),
                        "0.5-2 ANNA> Good morning, everyone.|"
                        "2-4.25 Is it 5 o'clock? Tom & Zoë say \"yes\".|");
    assert_string_equal(subtitles_in(SEEDS "subtitles/vtt", true),
                        "0.5-2 Anna Berg> Good morning, everyone.|2-4.25 漢 é <3 \"yes\"|");
}

TEST(untidy_subtitles_read_like_tidy_ones)
{
    static const char *const files[] = {
        "1\n00:00:01,000 --> 00:00:02,500\nOne\ntwo\n\n2\n00:01:03,000 --> 00:01:04,000\n42\n",
        "\xef\xbb\xbf"
        "1\r\n00:00:01.000-->00:00:02.5\r\nOne \r\ntwo\r\n2\r\n0:1:3,0 -> 0:1:4,0\r\n42",
        "My title\n\n00:00:01,000 → 00:00:02,500\nOne\ttwo\n\n\n01:03,000 –> 01:04,000\n42\n\n",
        "1\n\n00:00:01,000 --> 00:00:02,500\n\nOne\n\ntwo\n\n2\n\n00:01:03,000 --> "
        "00:01:04,000\n\n42",
        "WEBVTT\r\r00:01.000 --> 00:02.500\rOne two\r\rNOTE\rsee 1:00\r\r01:03.000 --> "
        "01:04.000\r42",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_string_equal(subtitles(files[i]), "1-2.5 One two|63-64 42|");
    assert_string_equal(subtitles("1\n" TIMES "\n2\n" TIMES "Hi\n\nMade by me\n"),
                        "1-2 Hi Made by me ?|");
}

TEST(rolling_captions_give_each_line_once)
{
    assert_string_equal(
        subtitles("WEBVTT\n\n00:00.000 --> 00:02.000\n \nso<00:01.000><c> we</c>\n\n"
                  "00:02.000 --> 00:02.010\nso we\n \n\n"
                  "00:02.010 --> 00:04.000\nso we\nbegin\n\n"
                  "00:04.000 --> 00:05.000\nbegin\n"),
        "0-2 so we|2.01-4 begin|4-5 begin|");
}

TEST(only_what_is_not_spoken_is_removed)
{
    static const char *const cases[][2] = {
        {"<font color=\"#fff\">Red</font>\\Nwine", "Red wine|"},
        {"Well [laughs], no *sighs* (door\nslams)", "Well, no|"},
        {">> DR. WHO (softly): Run.", "DR. WHO> Run.|"},
        {"Speaker\u00a01:\u00a0Hi", "Speaker 1> Hi|"},
        {"[Ann]: Hello", "Hello|"},
        {"Channel 2: a <\u2060b>", "Channel 2> a <b>|"},
        {"Ann: Hi.\nAnn: Bye.", "Ann> Hi. Bye.|"},
        {"ANN: Hi.\nBOB: Bye.", "Hi. Bye.|"},
        {"- Hi.\n- BOB: Bye.", "Hi. Bye.|"},
        {"Remember: at 10:30, 2 < 3 > 1.", "Remember: at 10:30, 2 < 3 > 1.|"},
        {"HE SAID: GO", "HE SAID: GO|"},
        {"-5 at AT&T, f***ing cold --> yes", "-5 at AT&T, f***ing cold --> yes|"},
        {"[music]\n- ...", ""},
        {"We [inaudible] home", "We home ?|"},
        {"♪ La la ♪", "La la ?|"},
        {"(phone rings", "(phone rings ?|"},
        {"caf&eacute;", "caf&eacute; ?|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char content[256];
        snprintf(content, sizeof content, TIMES "%s\n", cases[i][0]);
        assert_string_equal(subtitles_in(scratch_text("a.srt", content), false), cases[i][1]);
    }
}

TEST(plain_text_keeps_parentheses_and_verbatim_keeps_everything)
{
    const char *path = scratch_text("a.txt", "ANN: It (the cat) left. [cough] <noise>\n\n...\n");
    static const char *const expected[] = {"ANN> It (the cat) left.|",
                                           "ANN: It (the cat) left. [cough] <noise>|"};
    for (int verbatim = 0; verbatim < 2; verbatim++) {
        Error error;
        Cues cues = {0};
        assert_ok(cues_read_plain(path, &cues, &error), error);
        assert_string_equal(describe(&cues, (Cleaning){.verbatim = verbatim}, false),
                            expected[verbatim]);
    }
}

TEST(damaged_subtitles_are_refused_by_line)
{
    assert_contains(subtitles(TIMES "a\n\n00:00:03,000 00:00:04,000\nb\n"), "a.srt:4: cannot read");
    assert_contains(subtitles("00:00:01,000 --> 00:00:0x,000\na\n"), "a.srt:1: cannot read");
    assert_contains(subtitles("00:00:01:000 --> 00:00:02:000\na\n"), "a.srt:1: cannot read");
    assert_contains(subtitles(TIMES "caf\xe9\n"), "a.srt:2: not UTF-8");
    assert_contains(subtitles("Only words\n"), "no line of times");
    assert_contains(subtitles_in(scratch_file("a.srt", "\xff\xfe\x31\0\x00\xd8", 6), true),
                    "damaged UTF-16");
    assert_contains(subtitles_in(scratch_file("a.srt", "1\0\n\0", 4), true), "not UTF-8");
}

TEST(every_form_of_a_textgrid_reads_the_same)
{
    static const char expected[] = "0.5-2.25 Řekl \"ahoj\"!|2.25-6 dobrý den|";
    assert_string_equal(grid_in(SEEDS "textgrid/short", "1"), expected);
    assert_string_equal(grid_in(SEEDS "textgrid/utf-16", "speech"), expected);
    static const char *const filters[] = {
        "cat",
        "sed '1s/^/\\xef\\xbb\\xbf/' | iconv -f UTF-8 -t UTF-16BE",
        "sed 's/$/ \\r/; s/ = /=/'",
        "sed 's/0\\.5/5e-1/; s/2\\.25/2,25 ! 7 \"notes\"/; s/ý d/ý\\nd/'",
    };
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        assert_string_equal(changed_grid(filters[i]), expected);
}

TEST(tiers_are_chosen_and_never_guessed)
{
    const char *path = SEEDS "textgrid/long";
    assert_string_equal(grid_in(path, "3"), "0-2.25 He said hello!|2.25-6 good day|");
    assert_contains(grid_in(path, "speech, 3"), "speech> dobrý den|0-2.25 english> He");
    assert_contains(grid_in(path, NULL), "choose with --tier from 1 'speech', 3 'english'");
    assert_contains(grid_in(path, "bell"), "no single interval tier is 'bell'");
    assert_contains(changed_grid("sed s/english/speech/"), "no single interval tier is 'speech'");
}

TEST(damaged_textgrids_are_refused_by_line)
{
    assert_contains(changed_grid("head -n 21"), ":21: the file ends where a label is due");
    assert_contains(changed_grid("sed 's/\"\"ahoj\"\"/\"ahoj\"/'"), ":22: text follows a closing");
    assert_contains(changed_grid("sed '$s/\"$//'"), ":49: a quote is not closed");
    assert_contains(changed_grid("sed 's/s: size = 3/s: size = 2/'"), ":24: '2.25' stands where");
    assert_contains(changed_grid("sed 's/s: size = 2/s: size = 1/'"), "the end of the file is due");
    assert_contains(changed_grid("sed 's/^size = 3/size = 1001/'"), "limit of 1000 tiers");
    assert_contains(changed_grid("sed s/TextGrid/Pitch/"), "not a TextGrid");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subtitles_give_their_times_and_spoken_words),
        cmocka_unit_test(untidy_subtitles_read_like_tidy_ones),
        cmocka_unit_test(rolling_captions_give_each_line_once),
        cmocka_unit_test(only_what_is_not_spoken_is_removed),
        cmocka_unit_test(plain_text_keeps_parentheses_and_verbatim_keeps_everything),
        cmocka_unit_test(damaged_subtitles_are_refused_by_line),
        cmocka_unit_test(every_form_of_a_textgrid_reads_the_same),
        cmocka_unit_test(tiers_are_chosen_and_never_guessed),
        cmocka_unit_test(damaged_textgrids_are_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
