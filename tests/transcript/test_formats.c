#include "tests/support/testing.h"

#include <math.h>

#include "base/json.h"
#include "base/random.h"
#include "base/text/utf8.h"
#include "data/manifest/manifest.h"
#include "transcript/formats/writer.h"

#define AWKWARD "a\tb\n\nc --> <b>d</b> &amp; \"e\" {\\an8} 会議"
#define AWKWARD_LINE "a b c --> <b>d</b> &amp; \"e\" {\\an8} 会議"

static const asr_word words[] = {
    {&words[1], " Hello", 0.5, 1, 0.9},
    {NULL, " there.", 1, 2.25, 0.5},
    {&words[3], " \"two\nlines\"", 3661.5, 3661.5, 1},
    {NULL, " ;;x", 3661.4, 3662, 0.25},
};
static const int32_t tokens[] = {7, 8, 9};
static const asr_segment segments[] = {
    {0, 0, 0.5, 2.25, " Hello there.", tokens, 3, 0, -0.25, 1.5, 0.01, &words[0], NULL, "en", NULL,
     0},
    {1, 366000, 3661.4, 3661.9996, " " AWKWARD, tokens, 1, 0.2, -INFINITY, 1, 0, &words[2], NULL,
     NULL, NULL, 0},
};

/* The path of a file that holds the rendering. */
static const char *render(const Format *format, const asr_segment *list, size_t count)
{
    Error error;
    TranscriptWriter writer = {.format = format, .audio = "talks/my talk\xff.v2.wav"};
    if (format == &format_row) writer.id = "my id";
    for (size_t i = 0; i < count; i++) writer_add(&writer, &list[i], 0);
    writer_end(&writer, &(TranscriptSummary){"transcribe", "english", .duration = 3700});
    assert_ok(writer_check(&writer, &error), error);
    assert_true(utf8_valid(buffer_text(&writer.out), writer.out.size));
    const char *path = scratch_text(format->public.name, buffer_text(&writer.out));
    writer_free(&writer);
    return path;
}

static const char *rendered(const Format *format)
{
    return read_text(render(format, segments, COUNT_OF(segments)));
}

TEST(plain_formats_keep_a_segment_on_its_line)
{
    assert_string_equal(rendered(&format_txt), "Hello there.\n" AWKWARD_LINE "\n");
    assert_string_equal(rendered(&format_row), "my id\tHello there. " AWKWARD_LINE "\n");
    assert_string_equal(rendered(&format_tsv), "start\tend\ttext\n500\t2250\tHello there.\n"
                                               "3661400\t3662000\t" AWKWARD_LINE "\n");
}

TEST(alternatives_replace_their_window_in_txt_and_join_it_in_json)
{
    static const asr_alternative hypotheses[] = {{&hypotheses[1], " One. Two.", 0, 9, -0.5},
                                                 {NULL, " Won too.", 0, 9, -1.25}};
    const asr_segment windows[] = {{.text = " One.", .alternatives = hypotheses},
                                   {.text = " Two."},
                                   {.seek = 900, .text = " Three."}};
    assert_string_equal(read_text(render(&format_txt, windows, 3)),
                        "1\t-0.5000\tOne. Two.\n2\t-1.2500\tWon too.\nThree.\n");
    Error error;
    json_t *result = json_read_object(render(&format_json, windows, 3), &error);
    assert_ok(result, error);
    const char *text = NULL;
    double score = 0;
    assert_int_equal(json_unpack(result, "{s:[{s:[{},{s:s,s:F}!]}]}", "segments", "alternatives",
                                 "text", &text, "score", &score),
                     0);
    assert_string_equal(text, " Won too.");
    assert_true(score == -1.25);
    json_decref(result);
}

TEST(json_has_the_verbose_shape)
{
    Error error;
    json_t *result = json_read_object(render(&format_json, segments, 2), &error);
    assert_ok(result, error);
    const char *text = NULL, *language = NULL, *second = NULL, *word = NULL;
    double duration = 0, end = 0, logprob = 0, probability = 0;
    int seek = 0, token = 0;
    assert_int_equal(
        json_unpack(result,
                    "{s:s,s:s,s:F,s:[{s:F,s:F,s:[i]},{s:s,s:i,s:n}!],s:[{},{s:s,s:F},{},{}!]}",
                    "text", &text, "language", &language, "duration", &duration, "segments", "end",
                    &end, "avg_logprob", &logprob, "tokens", &token, "text", &second, "seek", &seek,
                    "avg_logprob", "words", "word", &word, "probability", &probability),
        0);
    assert_string_equal(text, "Hello there. " AWKWARD_LINE);
    assert_string_equal(second, " " AWKWARD);
    assert_string_equal(language, "english");
    assert_string_equal(word, "there.");
    assert_true(duration == 3700 && end == 2.25 && logprob == -0.25 && probability == 0.5);
    assert_true(seek == 366000 && token == 7);
    json_decref(result);
}

TEST(ffmpeg_reads_subtitles_as_text)
{
    assert_contains(rendered(&format_srt), "1\n00:00:00,500 --> 00:00:02,250\nHello there.\n\n2\n");
    assert_contains(rendered(&format_vtt), "WEBVTT\n\n00:00:00.500 --> 00:00:02.250\nHello");
    /* In ASS, a tag that had been obeyed would show as {\b1}. */
    Run run =
        run_shell("ffmpeg -v error -f srt -i srt -f webvtt -i vtt -map 0 1.ass -map 1 2.ass && "
                  "grep -h ^Dialogue 1.ass 2.ass | sed 's/\u2060//g' | cut -d, -f2,3,10-");
    assert_int_equal(run.status, 0);
    const char *cue = "1:01:01.40,1:01:02.00,a b c --> <b>d</b> &amp; \"e\" ";
    assert_contains(run.out, cue);
    assert_contains(strstr(run.out, cue) + 1, cue);
}

TEST(sclite_reads_ctm)
{
    assert_string_equal(rendered(&format_ctm),
                        "my_talk\uFFFD.v2 1 0.500 0.500 Hello 0.900\n"
                        "my_talk\uFFFD.v2 1 1.000 1.250 there. 0.500\n"
                        "my_talk\uFFFD.v2 1 3661.500 0.000 \"two_lines\" 1.000\n"
                        "my_talk\uFFFD.v2 1 3661.400 0.600 __x 0.250\n");
    scratch_text("stm", "my_talk\uFFFD.v2 1 speaker 0 3700 hello there. \"two_lines\" y\n");
    Run run = run_shell("sctk sclite -e utf-8 -r stm stm -h ctm ctm -o pralign stdout");
    assert_contains(run.out, "Scores: (#C #S #D #I) 3 1 0 0");
}

/* Praat needs each tier's intervals to have a length and to meet, from 0 to the grid's end. */
static void assert_tiers_are_tiled(const char *grid)
{
    double total = strtod(strstr(grid, "xmax = ") + 7, NULL);
    const char *at = grid;
    for (int tier = 0; tier < 2; tier++) {
        at = strstr(at, "\n        intervals: size = ");
        assert_non_null(at);
        double reached = 0;
        for (long left = strtol(strchr(at, '=') + 1, NULL, 10); left > 0; left--) {
            at = strstr(at, "\n            xmin = ");
            assert_true(strtod(strchr(at, '=') + 1, NULL) == reached);
            at = strstr(at, "\n            xmax = ");
            double end = strtod(strchr(at, '=') + 1, NULL);
            assert_true(end > reached);
            reached = end;
        }
        assert_true(reached == total);
    }
}

TEST(textgrid_doubles_quotes_and_mends_overlaps)
{
    const char *grid = rendered(&format_textgrid);
    assert_tiers_are_tiled(grid);
    assert_contains(grid, "xmin = 3661.500\n            xmax = 3661.501\n"
                          "            text = \"\"\"two lines\"\"\"\n");
    assert_tiers_are_tiled(read_text(render(&format_textgrid, NULL, 0)));
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

TEST(any_text_and_times_leave_the_structure_whole)
{
    static const char *const pieces[] = {"\n", "\r", "\t", " ",    "-",    ">",      "<",   "\"",
                                         "\\", "&",  "é",  "\xc3", "\x1b", "\u2028", "-->", "z"};
    for (uint64_t key = 0; key < 25; key++) {
        Buffer text = {0};
        for (uint64_t i = 0; i < 24; i++) {
            buffer_append_text(&text,
                               i == 12 ? "x" : pieces[random_mix(key, i) % COUNT_OF(pieces)]);
        }
        asr_word word = {NULL, text.data, random_uniform(key, 30), random_uniform(key, 31), 1};
        asr_segment one = {.start = word.start, .end = word.end, .text = text.data, .words = &word};
        const asr_segment two[] = {one, one};
        assert_int_equal(count_of(read_text(render(&format_txt, two, 2)), "\n"), 2);
        assert_int_equal(count_of(read_text(render(&format_tsv, two, 2)), "\t"), 6);
        assert_int_equal(count_of(read_text(render(&format_ctm, two, 2)), " "), 10);
        assert_int_equal(count_of(read_text(render(&format_srt, two, 2)), "-->"), 2);
        assert_int_equal(count_of(read_text(render(&format_vtt, two, 2)), "-->"), 2);
        assert_tiers_are_tiled(read_text(render(&format_textgrid, two, 2)));
        Error error;
        json_t *result = json_read_object(render(&format_json, two, 2), &error);
        assert_ok(result, error);
        json_decref(result);
        buffer_free(&text);
    }
}

TEST(no_cell_is_a_formula)
{
    const asr_alternative hypothesis = {NULL, " @home", 0, 1, -0.5};
    const asr_segment list[] = {{.text = " =1+1", .alternatives = &hypothesis},
                                {.text = "\t- Yes."},
                                {.text = "\"=1\""},
                                {.text = "'+2"},
                                {.text = "'tis \"so\""}};
    assert_string_equal(read_text(render(&format_tsv, list, COUNT_OF(list))),
                        "start\tend\ttext\n0\t0\t'=1+1\n0\t0\t'- Yes.\n0\t0\t'\"=1\"\n0\t0\t''+2\n"
                        "0\t0\t'tis \"so\"\n");
    assert_string_equal(read_text(render(&format_row, list, 1)), "my id\t'=1+1\n");
    assert_string_equal(read_text(render(&format_txt, list, 1)), "1\t-0.5000\t'@home\n");
    assert_string_equal(read_text(render(&format_txt, list + 1, 1)), "- Yes.\n");
}

TEST(rows_are_inert_and_read_back_unchanged)
{
    static const char *const pieces[] = {"'",  "'",       "=",     "-", "\"",   "\"",       "# x",
                                         "\\", "\\u001b", "u005c", "é", "\x1b", "\xc2\x9b", "\x7f"};
    enum { ROWS = 3000, CONTROLS = 3 };
    static char ids[ROWS][64], texts[ROWS][64];
    Buffer table = {0};
    buffer_append_text(&table, ASR_ROWS_HEADER);
    for (uint64_t row = 0; row < ROWS; row++) {
        char *id = ids[row], *text = texts[row];
        for (uint64_t i = 0; i < row % 7; i++) {
            id = stpcpy(id, pieces[random_mix(row, i) % COUNT_OF(pieces)]);
            text = stpcpy(text, pieces[random_mix(row, 9 + i) % (COUNT_OF(pieces) - CONTROLS)]);
        }
        snprintf(id, 8, "%d", (int)row);
        TranscriptWriter writer = {.format = &format_row, .id = ids[row]};
        writer_add(&writer, &(asr_segment){.text = texts[row]}, 0);
        writer_end(&writer, &(TranscriptSummary){0});
        buffer_append_text(&table, writer.out.data);
        writer_free(&writer);
    }
    const char *path = scratch_text("rows", table.data);
    buffer_free(&table);
    assert_int_equal(run_shell("LC_ALL=C grep -qP '(^|\\t)\"*[-=]|[\\x1b\\x7f\\x9b]' rows").status,
                     1);
    Error error;
    Manifest manifest;
    assert_ok(manifest_read(path, NEED_TEXT, &manifest, &error), error);
    assert_int_equal(manifest.count, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        assert_string_equal(manifest.rows[row].id, ids[row]);
        assert_string_equal(manifest.rows[row].text, texts[row]);
    }
    manifest_free(&manifest);
}

TEST(json_escapes_every_control_character)
{
    const char *path = render(&format_json, &(asr_segment){.text = "a\x1b\x7f\xc2\x9b£"}, 1);
    assert_contains(read_text(path), "\"a\\u001B\\u007F\\u009B£\"");
}

TEST(ffmpeg_takes_the_subtitles_of_silence_and_finds_no_cue)
{
    render(&format_srt, NULL, 0);
    render(&format_vtt, NULL, 0);
    Run run = run_shell("ffmpeg -v error -i srt -f srt - && ffmpeg -v error -i vtt -f srt -");
    assert_int_equal(run.status, 0);
    assert_string_equal(run.out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_formats_keep_a_segment_on_its_line),
        cmocka_unit_test(alternatives_replace_their_window_in_txt_and_join_it_in_json),
        cmocka_unit_test(json_has_the_verbose_shape),
        cmocka_unit_test(ffmpeg_reads_subtitles_as_text),
        cmocka_unit_test(sclite_reads_ctm),
        cmocka_unit_test(textgrid_doubles_quotes_and_mends_overlaps),
        cmocka_unit_test(any_text_and_times_leave_the_structure_whole),
        cmocka_unit_test(no_cell_is_a_formula),
        cmocka_unit_test(rows_are_inert_and_read_back_unchanged),
        cmocka_unit_test(json_escapes_every_control_character),
        cmocka_unit_test(ffmpeg_takes_the_subtitles_of_silence_and_finds_no_cue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
