/* Recordings, transcripts, formats, alignment and scoring, through asr.h alone. */
#include "tests/cli/command_test.h"

#include <locale.h>
#include <math.h>

#include "tests/support/tones.h"

#define OK(call) assert_ok((call) == ASR_OK, error)
#define REFUSED(status, call, text)                                                                \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(error.message, text);                                                      \
    } while (0)

#define CUES "1\n00:00:01,000 --> 00:00:02,500\n<i>Good</i>\nmorning.\n\n"

static asr_error error;
static asr_model *model;
static asr_recognizer *recognizer;
static asr_options *options;

static int set_up(void **state)
{
    (void)state;
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    OK(asr_options_create(&options, &error));
    OK(asr_options_set(options, "model", TONE_MODEL, &error));
    OK(asr_options_set(options, "threads", "1", &error));
    OK(asr_model_open(options, NULL, NULL, &model, &error));
    OK(asr_recognizer_create(model, options, &recognizer, &error));
    tones_file("one.wav", "bad cab");
    tones_file("left.wav", "bad         ");
    tones_file("right.wav", "dec ace     ");
    SUCCEED("ffmpeg -v error -i left.wav -i right.wav -filter_complex "
            "'[0]apad=whole_dur=6[l];[1]adelay=3000,apad=whole_dur=6[r];[l][r]join' call.wav && "
            "ffmpeg -v error -stream_loop 5 -i call.wav calls.wav");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    asr_options_free(options);
    return 0;
}

static const asr_format *format_called(const char *name)
{
    const asr_format *format = NULL;
    OK(asr_format_find(name, &format, &error));
    return format;
}

/* It lasts until the next. */
static const char *written(const asr_transcript *transcript, const char *format,
                           const asr_layout *layout)
{
    static char *bytes;
    size_t size = 0;
    free(bytes);
    OK(asr_transcript_write(transcript, format_called(format), layout, &bytes, &size, &error));
    assert_int_equal(strlen(bytes), size);
    return bytes;
}

static asr_transcript *parsed(const char *text)
{
    asr_transcript *transcript = NULL;
    OK(asr_transcript_parse(text, strlen(text), "given", &transcript, &error));
    return transcript;
}

TEST(a_file_is_transcribed_and_saved_in_one_call_each)
{
    asr_transcript *transcript = NULL;
    OK(asr_transcribe(recognizer, options, scratch_path("one.wav"), &transcript, &error));
    assert_true(fabs(asr_transcript_summary(transcript)->duration - 9 * TONE_SECONDS) < 0.01);
    SUCCEED("echo old >kept.txt && chmod 600 kept.txt && ln -s kept.txt link.txt");
    OK(asr_transcript_save(transcript, scratch_path("link.txt"), NULL, NULL, &error));
    assert_string_equal(SUCCEED("stat -c %%a kept.txt && cat kept.txt").out, "600\nbad cab\n");
    REFUSED(ASR_ERROR_USAGE,
            asr_transcript_save(transcript, scratch_path("a.pdf"), NULL, NULL, &error),
            "names no format");
    REFUSED(ASR_ERROR_FORMAT,
            asr_transcript_save(transcript, scratch_path("a.rttm"), NULL, NULL, &error),
            "names no speakers");
    asr_transcript_free(transcript);
    REFUSED(ASR_ERROR_FILE, asr_transcribe(recognizer, options, "absent.wav", &transcript, &error),
            "absent.wav");
    assert_null(transcript);
}

static void keep_checkpoint(void *list, const char *checkpoint, bool is_last)
{
    if (is_last) return;
    char *copy = strdup(checkpoint);
    buffer_append(list, &copy, sizeof copy);
}

/* Returns the seconds that the checkpoints had done. */
static double hear_call(const char *name, const Buffer *earlier, Buffer *later, Buffer *text)
{
    asr_recording *call = NULL;
    asr_writer *writer = NULL;
    OK(asr_recording_submit_channels(recognizer, options, scratch_path(name), "Ann, Bo", &call,
                                     &error));
    double done = asr_recording_resume(call, (const char *const *)earlier->data,
                                       earlier->size / sizeof(char *), keep_checkpoint, later);
    OK(asr_writer_create(format_called("txt"), NULL, NULL, NULL, asr_recording_channels(call),
                         &writer, &error));
    for (int id = 0; asr_recording_running(call);) {
        OK(asr_recognizer_step(recognizer, &error));
        for (const asr_segment *segment; (segment = asr_recording_poll(call));) {
            assert_int_equal(segment->id, id++);
            assert_string_equal(segment->speaker, segment->channel == 1 ? "Ann" : "Bo");
            asr_writer_add(writer, segment);
        }
        const char *bytes = NULL;
        size_t size = 0;
        OK(asr_writer_take(writer, &bytes, &size, &error));
        buffer_append(text, bytes, size);
    }
    OK(asr_recording_status(call, &error));
    asr_writer_free(writer);
    asr_recording_free(call);
    return done;
}

static void free_checkpoints(Buffer *list)
{
    for (size_t i = 0; i < list->size / sizeof(char *); i++) free(((char **)list->data)[i]);
    buffer_free(list);
}

TEST(channels_come_in_order_under_their_names_and_go_on_from_checkpoints)
{
    Buffer first = {0}, second = {0}, whole = {0}, resumed = {0};
    assert_true(hear_call("calls.wav", &(Buffer){0}, &first, &whole) == 0);
    assert_contains(whole.data, "Ann: bad\nBo: dec ace\nAnn: bad\n");
    buffer_append(&first, &(char *){strdup("{\"version\": torn")}, sizeof(char *));
    assert_true(hear_call("calls.wav", &first, &second, &resumed) > 10);
    assert_string_equal(resumed.data, whole.data);
    assert_true(second.size < first.size / 2);
    free_checkpoints(&first);
    free_checkpoints(&second);
    buffer_free(&whole);
    buffer_free(&resumed);

    asr_recording *call = NULL;
    REFUSED(ASR_ERROR_FORMAT,
            asr_recording_submit_channels(recognizer, options, scratch_path("call.wav"), "Ann",
                                          &call, &error),
            "has 2 channels");
    assert_null(call);
    REFUSED(ASR_ERROR_USAGE, asr_channels_check("-", NULL, &error), "a pipe");
}

TEST(subtitles_keep_their_cues_until_a_rule_is_set)
{
    asr_transcript *transcript = parsed(CUES);
    asr_layout *layout = NULL;
    OK(asr_layout_create(&layout, &error));
    assert_contains(written(transcript, "vtt", layout), "00:00:02.500\nGood\nmorning.\n");
    OK(asr_layout_set(layout, "line-length", "30", &error));
    assert_true(asr_layout_get(layout, "line-length") == 30);
    assert_contains(written(transcript, "vtt", layout), "\nGood morning.\n");
    const asr_format *plain = format_called("txt");
    REFUSED(ASR_ERROR_USAGE, asr_layout_check(layout, &plain, 1, &error), "is for srt");
    REFUSED(ASR_ERROR_USAGE, asr_layout_set(layout, "line-lenght", "3", &error), "line-length?");
    asr_layout_free(layout);
    asr_transcript_free(transcript);
}

TEST(a_transcript_is_built_from_texts_in_order)
{
    asr_transcript *transcript = NULL;
    char *text = NULL;
    OK(asr_transcript_create(0, &transcript, &error));
    OK(asr_transcript_add_text(transcript, 1, 2, "你好", "Li", &error));
    OK(asr_transcript_add_text(transcript, 2, 3, "世界", "Li", &error));
    OK(asr_transcript_add_text(transcript, 3, 4, "再见", "Wu", &error));
    REFUSED(ASR_ERROR_USAGE, asr_transcript_add_text(transcript, 2, 5, "a", NULL, &error), "order");
    REFUSED(ASR_ERROR_USAGE, asr_transcript_add_text(transcript, 5, NAN, "a", NULL, &error),
            "order");
    OK(asr_transcript_text(transcript, &text, &error));
    assert_string_equal(text, "你好世界 再见");
    assert_contains(written(transcript, "tsv", NULL), "3000\t4000\tWu\t再见\n");
    free(text);
    asr_transcript_free(transcript);
}

TEST(a_writer_refuses_a_channel_that_it_was_not_made_for)
{
    asr_transcript *transcript =
        parsed("{\"segments\": [{\"start\": 0, \"end\": 1, \"text\": \"a\", \"channel\": 3}]}");
    asr_writer *writer = NULL;
    const char *bytes = NULL;
    size_t size = 0;
    OK(asr_writer_create(format_called("ctm"), NULL, "a.wav", NULL, 2, &writer, &error));
    asr_writer_add(writer, asr_transcript_next(transcript, NULL));
    REFUSED(ASR_ERROR_USAGE, asr_writer_take(writer, &bytes, &size, &error), "of channel 3");
    asr_writer_free(writer);
    asr_transcript_free(transcript);
}

static void keep_line(void *lines, const char *line)
{
    buffer_printf(lines, "%s\n", line);
}

TEST(subtitles_are_retimed_by_a_saved_transcript_and_change_in_nothing_else)
{
    asr_transcript *aligned = NULL;
    asr_transcript *heard =
        parsed("{\"duration\": 20, \"segments\": [{\"start\": 11, \"end\": 12.5, \"text\": "
               "\" good morning\"}]}");
    asr_script *script = NULL;
    Buffer lines = {0};
    OK(asr_script_parse(CUES, strlen(CUES), "late", false, &script, &error));
    assert_ptr_equal(asr_script_format(script), format_called("srt"));
    OK(asr_script_align(script, heard, &aligned, &error));
    assert_true(fabs(asr_transcript_next(aligned, NULL)->start - 11) < 0.3);
    assert_contains(written(aligned, "srt", NULL), "\n<i>Good</i>\nmorning.\n\n");
    assert_true(asr_script_matched(script) == 1);
    asr_script_report(script, "a.wav", keep_line, &lines);
    assert_int_equal(lines.size, 0);
    asr_transcript_free(aligned);
    REFUSED(ASR_ERROR_USAGE, asr_script_align(script, heard, &aligned, &error), "already aligned");
    asr_script_free(script);
    REFUSED(ASR_ERROR_FORMAT, asr_script_parse("", 0, "empty", false, &script, &error),
            "empty: holds no words");
    asr_transcript_free(heard);
}

TEST(texts_are_scored_as_files_are)
{
    const char *said[] = {"one two three", "four"}, *heard[] = {"one too three", ""};
    const char *paths[] = {scratch_text("said.tsv", "id\ttext\n1\tone two three\n2\tfour\n"),
                           scratch_text("heard.tsv", "id\ttext\n1\tone too three\n2\t\n")};
    asr_scorer *scorer = NULL;
    char *of_texts = NULL, *of_files = NULL;
    OK(asr_scorer_create(&scorer, &error));
    OK(asr_scorer_set(scorer, "json", "true", &error));
    OK(asr_score_texts(scorer, said, heard, 2, &of_texts, &error));
    OK(asr_score_files(scorer, paths, 2, NULL, NULL, &of_files, &error));
    assert_contains(of_texts, "\"wer\": 50.0,\n  \"words\": 4,\n  \"substitutions\": 1,");
    assert_string_equal(strstr(of_texts, "\"wer\""), strstr(of_files, "\"wer\""));
    free(of_texts);
    free(of_files);
    REFUSED(ASR_ERROR_FORMAT,
            asr_score_texts(scorer, said, (const char *[]){"\xff"}, 1, &of_texts, &error),
            "hypotheses:1: not valid UTF-8");
    asr_scorer_free(scorer);
}

TEST(a_locale_with_a_decimal_comma_changes_nothing)
{
    scratch_text("comma.def", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\n"
                              "END LC_NUMERIC\n");
    scratch_text("ascii.map", "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n"
                              "<U0000>..<U007F> /x00\nEND CHARMAP\n");
    run_shell("localedef -c -f ./ascii.map -i ./comma.def ./comma");
    setenv("LOCPATH", scratch_path("."), 1);
    if (!setlocale(LC_NUMERIC, "comma")) SKIP("localedef could not make a locale");
    asr_transcript *transcript = parsed(CUES);
    assert_contains(written(transcript, "json", NULL), "\"start\":1.000,\"end\":2.500,");
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
    asr_transcript_free(transcript);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_transcribed_and_saved_in_one_call_each),
        cmocka_unit_test(channels_come_in_order_under_their_names_and_go_on_from_checkpoints),
        cmocka_unit_test(subtitles_keep_their_cues_until_a_rule_is_set),
        cmocka_unit_test(a_transcript_is_built_from_texts_in_order),
        cmocka_unit_test(a_writer_refuses_a_channel_that_it_was_not_made_for),
        cmocka_unit_test(subtitles_are_retimed_by_a_saved_transcript_and_change_in_nothing_else),
        cmocka_unit_test(texts_are_scored_as_files_are),
        cmocka_unit_test(a_locale_with_a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
