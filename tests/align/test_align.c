#include "tests/cli/tones_test.h"

#include <math.h>

#include "align/align.h"
#include "base/random.h"
#include "transcript/formats/writer.h"

#define ALIGN ASR "align -m tones -t 1 "
#define SPOKEN "ab cd    ea bb    dec a    cb ade"
#define WRITTEN "“Ab, cd!”\nEa 7 – déc a\ncb ADE.\n"

static int prepare(void **state)
{
    (void)state;
    link_models();
    tones_file("talk.wav", SPOKEN);
    scratch_text("talk.txt", WRITTEN);
    return 0;
}

TEST(the_users_words_get_the_times_of_the_speech)
{
    static const int places[] = {0, 3, 9, 12, 18, 22, 27, 30}; /* in SPOKEN */
    Run run = SUCCEED(ALIGN "talk.wav talk.txt");
    assert_string_equal(run.err, "");
    json_t *result = parse_output(run);
    assert_int_equal(json_array_size(json_object_get(result, "words")), COUNT_OF(places));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        double start = number_at(result, "words", i, "start");
        assert_true(fabs(start - (places[i] + 1) * TONE_SECONDS) < 0.2);
        double share = i == 3 ? 0 : i == 4 ? 2.0 / 3 : 1;
        assert_true(fabs(number_at(result, "words", i, "probability") - share) < 1e-3);
    }
    json_decref(result);
}

TEST(every_format_is_written_and_windows_text_changes_nothing)
{
    SUCCEED(ALIGN "talk.wav talk.txt -f txt,json,srt,vtt,tsv,ctm,textgrid -o all");
    assert_string_equal(scratch_content("all/talk.txt"), WRITTEN);
    assert_contains(scratch_content("all/talk.srt"), "\nEa 7 – déc a\n\n3\n");
    assert_contains(scratch_content("all/talk.ctm"), " ADE. 1.000\n");
    assert_contains(scratch_content("all/talk.TextGrid"), "text = \"cd!”\"");
    Run run = SUCCEED("{ printf '\\357\\273\\277'; sed 's/$/ \\r\\n\\r/' talk.txt; } | " ALIGN
                      "talk.wav -");
    assert_string_equal(run.out, scratch_content("all/talk.json"));
}

TEST(the_library_alone_gives_what_the_command_does)
{
    Error error;
    asr_options *options = NULL;
    asr_model *model = NULL;
    asr_recognizer *recognizer = NULL;
    asr_job *job = NULL;
    Reference reference = {0};
    Transcript transcript = {0};
    assert_ok(reference_read(&reference, scratch_path("talk.txt"), &error) &&
                  asr_options_create(&options, &error) == ASR_OK &&
                  asr_options_set(options, "model", TONE_MODEL, &error) == ASR_OK &&
                  align_set_options(options, false, &error) &&
                  asr_model_open(options, NULL, NULL, &model, &error) == ASR_OK &&
                  asr_recognizer_create(model, options, &recognizer, &error) == ASR_OK &&
                  asr_job_submit_file(recognizer, options, scratch_path("talk.wav"), &job,
                                      &error) == ASR_OK &&
                  align_recognize(recognizer, job, &reference, (AlignProgress){0}, &error),
              error);
    TranscriptSummary summary = {.duration = asr_job_duration(job)};
    assert_ok(align_transcript(&reference, &summary, &transcript, &error), error);
    reference_free(&reference);
    asr_job_free(job);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    asr_options_free(options);

    TranscriptWriter writer = {.format = &format_textgrid};
    writer_write(&writer, &transcript);
    assert_contains(buffer_text(&writer.out), "text = \"cd!”\"");
    assert_string_equal(writer.out.data, SUCCEED(ALIGN "talk.wav talk.txt -f textgrid").out);
    writer_free(&writer);
    transcript_free(&transcript);
}

TEST(wrong_inputs_are_named)
{
    scratch_text("other.txt", "Nothing of this was spoken.\n");
    Run run = SUCCEED(ALIGN "talk.wav other.txt");
    assert_contains(run.err, "warning: only 0% of other.txt was heard in talk.wav");
    scratch_text("blank.txt", "\n...\n");
    assert_contains(with_status(1, run_shell(ALIGN "talk.wav blank.txt")).err, "holds no words");
    assert_contains(with_status(1, run_shell(ALIGN "gone.wav talk.txt")).err, "gone.wav");
    assert_contains(with_status(2, run_shell(ALIGN "talk.txt talk.wav")).err, "recording first");
    assert_contains(with_status(2, run_shell(ALIGN "talk.wav talk.txt -o talk.txt")).err,
                    "overwrite");
}

/* Times the text against `heard`, whose nth word lasts from n to n + 0.8 seconds. */
static Reference time_reference(const char *text, const char *heard)
{
    Error error;
    Reference reference = {0};
    assert_ok(reference_read(&reference, scratch_text("script.txt", text), &error), error);
    double now = 0;
    for (int size = 0; *heard; heard += size + (heard[size] == ' ')) {
        char spaced[64];
        size = (int)strcspn(heard, " ");
        snprintf(spaced, sizeof spaced, " %.*s", size, heard);
        reference_add_hypothesis(
            &reference, &(asr_segment){.words = &(asr_word){NULL, spaced, now, now + 0.8, 1}});
        now++;
    }
    assert_ok(reference_time(&reference, now, &error), error);
    for (size_t i = 0; i < reference.word_count; i++) {
        assert_true(reference.words[i].end > reference.words[i].start);
        assert_true(reference.words[i].start >= (i ? reference.words[i - 1].end : 0));
    }
    return reference;
}

static void assert_word(const Reference *reference, size_t index, const char *text, double start,
                        double end)
{
    const asr_word *word = &reference->words[index];
    assert_string_equal(word->text, text);
    if (fabs(word->start - start) > 1e-3 || fabs(word->end - end) > 1e-3)
        fail_msg("'%s' lasts from %.3f to %.3f", text, word->start, word->end);
}

TEST(numerals_take_the_speech_that_nothing_matched)
{
    Reference reference = time_reference("Mister Smyth paid 250 for the colour.\n",
                                         "mister smith paid two hundred fifty for the colors");
    assert_word(&reference, 1, " Smyth", 1, 1.8);
    assert_word(&reference, 3, " 250", 3, 5.8);
    assert_word(&reference, 6, " colour.", 8, 8.8);
    reference_free(&reference);
}

TEST(scripts_without_spaces_have_a_word_for_each_character)
{
    Reference reference =
        time_reference("他说：「用GPU吧。」\nที่นี่ « oui » !\n", "他说 用gpu吧 ที่นี่ oui");
    assert_int_equal(reference.word_count, 8);
    assert_word(&reference, 0, " 他", 0, 0.4);
    assert_word(&reference, 1, "说：", 0.4, 0.8);
    assert_word(&reference, 2, "「用", 1, 1.16);
    assert_word(&reference, 3, "GPU", 1.16, 1.64);
    assert_word(&reference, 6, "นี่", 2.4, 2.8);
    assert_word(&reference, 7, " « oui » !", 3, 3.8);
    reference_free(&reference);
}

TEST(only_long_lines_are_split_at_sentence_ends)
{
    Buffer text = {0};
    buffer_append_text(&text, "One. Two.\n");
    for (int i = 0; i < 5; i++)
        buffer_append_text(&text, "“Is it?” said Mr. J. Smith, at 3.5 miles. ");
    Reference reference = time_reference(text.data, "");
    Error error;
    Transcript transcript = {0};
    assert_ok(align_transcript(&reference, &(TranscriptSummary){0}, &transcript, &error), error);
    size_t count = 0;
    for (const Segment *segment = transcript.segments.first; segment; segment = segment->next)
        count++;
    assert_int_equal(count, 6);
    assert_string_equal(transcript.segments.last->public.text,
                        " “Is it?” said Mr. J. Smith, at 3.5 miles.");
    transcript_free(&transcript);
    reference_free(&reference);
    buffer_free(&text);
}

static void append_random_word(Buffer *text, uint64_t key)
{
    static const char letters[] = "eeettaaooiinnsshrdlcumwfgypb";
    for (uint64_t i = 0; i < 2 + random_mix(key, 99) % 6; i++)
        buffer_append(text, &letters[random_mix(key, i) % (sizeof letters - 1)], 1);
}

/* An hour's words, one in ten misheard, with a passage that was not read and one that was not
 * written. */
TEST(long_texts_keep_their_place_past_passages_that_one_side_lacks)
{
    enum { WORDS = 10000, LINE = 20, UNREAD = 2000, UNWRITTEN = 6000, PASSAGE = 600 };
    Buffer text = {0}, heard = {0};
    for (uint64_t i = 0; i < WORDS; i++) {
        if (i < UNWRITTEN || i >= UNWRITTEN + PASSAGE) {
            append_random_word(&text, i);
            buffer_append_text(&text, i % LINE == LINE - 1 ? "\n" : " ");
        }
        if (i >= UNREAD && i < UNREAD + PASSAGE) continue;
        append_random_word(&heard, i % 10 == 5 ? WORDS + i : i);
        buffer_append_text(&heard, " ");
    }
    Reference reference = time_reference(text.data, heard.data);
    for (size_t i = 0; i < reference.word_count; i++) {
        const asr_word *word = &reference.words[i];
        size_t place = i >= UNREAD + PASSAGE && i < UNWRITTEN ? i - PASSAGE : i;
        if (i >= UNREAD && i < UNREAD + PASSAGE) {
            assert_true(word->probability == 0);
        } else if (fabs(word->start - (double)place) > (i % 10 == 5 ? 0.8 : 0.5)) {
            fail_msg("word %zu starts at %.2f, not %zu", i, word->start, place);
        }
    }
    reference_free(&reference);
    buffer_free(&text);
    buffer_free(&heard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_users_words_get_the_times_of_the_speech),
        cmocka_unit_test(every_format_is_written_and_windows_text_changes_nothing),
        cmocka_unit_test(the_library_alone_gives_what_the_command_does),
        cmocka_unit_test(wrong_inputs_are_named),
        cmocka_unit_test(numerals_take_the_speech_that_nothing_matched),
        cmocka_unit_test(scripts_without_spaces_have_a_word_for_each_character),
        cmocka_unit_test(only_long_lines_are_split_at_sentence_ends),
        cmocka_unit_test(long_texts_keep_their_place_past_passages_that_one_side_lacks),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
