#include "tests/support/testing.h"

#include "transcript/formats/writer.h"

#define FORMAT_ADDRESS(name) &format_##name,
static const Format *const formats[] = {EACH_FORMAT(FORMAT_ADDRESS)};

TEST(a_copy_outlives_its_source)
{
    char text[] = " Hi there", word[] = " there", other[] = " High", language[] = "en";
    int32_t tokens[] = {7, 8};
    asr_word words[] = {{&words[1], " Hi", 0, 1, 0.5}, {NULL, word, 1, 2, 0.25}};
    asr_alternative alternative = {NULL, other, 0, 2, -3};
    Error error;
    Segment *copy = segment_copy(&(asr_segment){.end = 2,
                                                .text = text,
                                                .tokens = tokens,
                                                .token_count = 2,
                                                .words = words,
                                                .alternatives = &alternative,
                                                .language = language},
                                 &error);
    assert_ok(copy, error);
    *text = *word = *other = *language = '\0';
    tokens[1] = 0;
    words[1].end = alternative.score = 0;

    const asr_segment *kept = &copy->public;
    assert_string_equal(kept->text, " Hi there");
    assert_string_equal(kept->language, "en");
    assert_int_equal(kept->tokens[1], 8);
    assert_string_equal(kept->words->next->text, " there");
    assert_null(kept->words->next->next);
    assert_string_equal(kept->alternatives->text, " High");
    assert_true(kept->end == 2 && kept->words->next->end == 2 && kept->alternatives->score == -3);
    segment_free(copy);
}

TEST(a_whole_transcript_is_written_as_its_stream_is)
{
    static const asr_word words[] = {{NULL, " Hello.", 0, 1, 0.5}, {NULL, " Yes?", 0.5, 2, 1}};
    static const asr_segment segments[] = {
        {.start = 0, .end = 1, .text = " Hello.", .words = &words[0], .language = "en"},
        {.start = 0.5, .end = 2, .text = " Yes?", .words = &words[1]},
    };
    static const asr_range left_out[] = {{2.5, 3}};
    static const TranscriptSummary summary = {"transcribe", "english", 3,
                                              "cut short",  left_out,  .left_out_count = 1};
    Error error;
    Transcript transcript = {0};
    for (int i = 0; i < 2; i++)
        assert_ok(transcript_add(&transcript, &segments[i], i + 1, &error), error);
    assert_ok(transcript_end(&transcript, &summary, &error), error);

    for (size_t k = 0; k < FORMAT_COUNT; k++) {
        TranscriptWriter whole = {.format = formats[k], .audio = "call.wav"};
        TranscriptWriter streamed = {.format = formats[k], .audio = "call.wav", .channel_count = 2};
        writer_write(&whole, &transcript);
        for (int i = 0; i < 2; i++) writer_add(&streamed, &segments[i], i + 1);
        writer_end(&streamed, &summary);
        assert_true(whole.out.size > strlen("Hello. Yes?"));
        assert_int_equal(whole.out.size, streamed.out.size);
        assert_memory_equal(whole.out.data, streamed.out.data, whole.out.size);
        writer_free(&whole);
        writer_free(&streamed);
    }
    transcript_free(&transcript);
}

TEST(help_and_errors_name_every_format)
{
    Error error, unused;
    assert_null(format_find("powerpoint", &error));
    for (size_t k = 0; k < FORMAT_COUNT; k++) {
        assert_ptr_equal(format_find(formats[k]->public.name, &unused), formats[k]);
        assert_contains(FORMAT_NAMES_WITH(""), formats[k]->public.name);
        assert_contains(error.message, formats[k]->public.name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_outlives_its_source),
        cmocka_unit_test(a_whole_transcript_is_written_as_its_stream_is),
        cmocka_unit_test(help_and_errors_name_every_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
