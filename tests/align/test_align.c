#include "tests/cli/tones_test.h"

#include <math.h>

#include "align/align.h"
#include "align/unspoken.h"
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

/* The nth word of `heard` lasts from n to n + 0.8 seconds. Returns how many there are. */
static double hear(Reference *reference, const char *heard)
{
    double now = 0;
    for (int size = 0; *heard; heard += size + (heard[size] == ' ')) {
        char spaced[64];
        size = (int)strcspn(heard, " ");
        snprintf(spaced, sizeof spaced, " %.*s", size, heard);
        reference_add_hypothesis(
            reference, &(asr_segment){.words = &(asr_word){NULL, spaced, now, now + 0.8, 1}});
        now++;
    }
    return now;
}

static Reference time_reference(const char *text, const char *heard)
{
    Error error;
    Reference reference = {0};
    assert_ok(reference_read(&reference, scratch_text("script.txt", text), &error), error);
    assert_ok(reference_time(&reference, hear(&reference, heard), &error), error);
    for (size_t i = 0; i < reference.word_count; i++) {
        assert_true(reference.words[i].end > reference.words[i].start);
        assert_true(reference.words[i].start >= (i ? reference.words[i - 1].end : 0));
    }
    return reference;
}

static void keep_note(void *notes, const Error *note)
{
    buffer_printf(notes, "%s\n", note->message);
}

/* The script as it is written in a format, and then the notes on it. It lasts until the next. */
static const char *aligned(const char *text, const char *heard, const Format *format)
{
    static Buffer result;
    Error error;
    Reference reference = {.is_script = true};
    Transcript transcript = {0};
    assert_ok(reference_read(&reference, scratch_text("script", text), &error), error);
    TranscriptSummary summary = {.duration = hear(&reference, heard)};
    assert_ok(align_transcript(&reference, &summary, &transcript, &error), error);
    TranscriptWriter writer = {.format = format, .audio = "a", .layout.keeps_cues = true};
    writer_write(&writer, &transcript);
    buffer_truncate(&result, 0);
    buffer_append_text(&result, format == align_own_format(&reference) ? reference.retimed
                                                                       : buffer_text(&writer.out));
    unspoken_report(&reference, "script", "audio", (Notes){keep_note, &result});
    writer_free(&writer);
    transcript_free(&transcript);
    reference_free(&reference);
    return buffer_text(&result);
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

#define FIRST "what brought you here "
#define SECOND "it hurts badly when I breathe "
#define THIRD "do you take any medicine"

TEST(names_become_speakers_and_directions_are_left_out)
{
    assert_string_equal(aligned("Visit 12\nDoctor: Jane Doe\n\n"
                                "Doctor: What brought you [pause] here?\n\nShe sits down.\n\n"
                                "Sam (hoarse): It hurts (badly) *coughs*, when I breathe.\n\n"
                                "PART TWO\n\n[0:10] Doctor: Do you take any medicine?\n",
                                FIRST SECOND THIRD, &format_tsv),
                        "start\tend\tspeaker\ttext\n"
                        "0\t3800\tDoctor\tWhat brought you here?\n"
                        "4000\t9800\tSam\tIt hurts (badly), when I breathe.\n"
                        "10000\t14800\tDoctor\tDo you take any medicine?\n"
                        "script: left out headings or directions on lines 1, 2, 4, 6, 8, 10\n");
    assert_string_equal(
        aligned("Chapter 12\n\nWhat brought you here?\n", "chapter twelve " FIRST, &format_txt),
        "Chapter 12\nWhat brought you here?\n");
}

/* The speech that the script lacks begins as the next line does, and that line's first word and the
 * last before it are misheard. */
TEST(a_missing_or_an_extra_paragraph_displaces_nothing)
{
    assert_string_equal(
        aligned("What brought you in?\nOK, do you take any medicine?\n"
                "The harbour was closed for the whole winter.\nIt hurts badly when I breathe.\n",
                FIRST "do you take any sugar in your tea or is it coffee that you drink mm " THIRD
                      " " SECOND,
                &format_tsv),
        "start\tend\ttext\n"
        "0\t3800\tWhat brought you in?\n"
        "19000\t24800\tOK, do you take any medicine?\n"
        "25000\t30800\tIt hurts badly when I breathe.\n"
        "audio: 00:00:04 to 00:00:19 is not in the text: do you take any sugar in your tea or is "
        "it coffee "
        "that ...\n"
        "script:3: not spoken, so left out (8 words): The harbour was closed for the whole "
        "winter.\n");
}

TEST(text_for_which_as_much_was_said_is_kept)
{
    const char *result = aligned("What brought you here?\nJe ne comprends pas votre question.\n"
                                 "It hurts badly when I breathe.\n",
                                 FIRST "zhuh nuh kumprah bah futr kisty " SECOND, &format_tsv);
    assert_contains(result, "\n4000\t9800\tJe ne comprends");
    assert_contains(result, "script:2: not recognised, so its times are guesses");
    const char *text = "Thank you.\nThe harbour was closed for the whole winter.\n";
    assert_string_equal(aligned(text, "thank you", &format_txt), text);
}

TEST(subtitles_get_new_times_and_nothing_else_changes)
{
    assert_string_equal(
        aligned("7\r\n00:00:09,000 --> 00:00:12,800 X1:5\r\nANN: <i>What brought\r\nyou "
                "here?</i>\r\n\r\n"
                "8\r\n0:13,0 --> 0:14,0\r\n[door slams]\r\n\r\n"
                "9\r\n00:00:15,000 --> 00:00:20,000\r\n{\\an8}Do you take any medicine?\r\n",
                FIRST "um er " THIRD, &format_srt),
        "7\r\n00:00:00,000 --> 00:00:03,800 X1:5\r\nANN: <i>What brought\r\nyou here?</i>\r\n\r\n"
        "8\r\n00:00:04,000 --> 00:00:05,000\r\n[door slams]\r\n\r\n"
        "9\r\n00:00:06,000 --> 00:00:11,000\r\n{\\an8}Do you take any medicine?\r\n");
    const char *vtt = "WEBVTT\n\nNOTE kept\n\nfirst\n01:00.000 --> 01:04.000 line:0\n"
                      "<v Ann>What brought\n<01:02.000>you here?\n";
    assert_string_equal(aligned(vtt, "um " FIRST, &format_vtt),
                        "WEBVTT\n\nNOTE kept\n\nfirst\n00:00:01.000 --> 00:00:05.000 line:0\n"
                        "<v Ann>What brought\n<00:00:03.000>you here?\n");
    assert_string_equal(aligned(vtt, "um " FIRST, &format_srt),
                        "1\n00:00:01,000 --> 00:00:05,000\nAnn: What brought\nyou here?\n\n");
    assert_string_equal(
        aligned("[Script Info]\n[Events]\nDialogue: 0,0:00:30.00,0:00:34.00,Top,Ann,0,0,0,,"
                "{\\i1}What brought\\Nyou, here?\n",
                FIRST, &format_ass),
        "[Script Info]\n[Events]\nDialogue: 0,0:00:00.00,0:00:04.00,Top,Ann,0,0,0,,"
        "{\\i1}What brought\\Nyou, here?\n");
    assert_contains(aligned(vtt, "nothing like it", &format_vtt), "00:01:00.000 --> 00:01:04.000");
}

/* Cues for 25 frames a second at 24, late by 7 s and by a minute more after a break. One is also
 * mistimed, and one lacks its first words. */
TEST(good_times_are_corrected_only_for_their_delay_and_drift)
{
    enum { CUES = 60, WORDS = 5, MISTIMED = 10, CONDENSED = 45 };
    Buffer text = {0}, heard = {0};
    for (uint64_t i = 0; i < CUES; i++) {
        double start = (double)i * WORDS * 25 / 24 + (i < CUES / 2 ? 7 : 67) + 2 * (i == MISTIMED);
        for (int end = 0; end < 2; end++) {
            double time = start + end * 4.9 * 25 / 24;
            buffer_printf(&text, "00:%02d:%06.3f%s", (int)time / 60, fmod(time, 60),
                          end ? "\n" : " --> ");
        }
        for (uint64_t k = 0; k < 2 * (uint64_t)WORDS; k++) {
            append_random_word(&heard, 100 * i + k);
            if (i != CONDENSED || k >= 4) append_random_word(&text, 100 * i + k);
            buffer_append_text(&heard, k % 2 ? " " : "");
            buffer_append_text(&text, k % 2 ? " " : "");
        }
        buffer_append_text(&text, "\n\n");
    }
    const char *row = aligned(text.data, heard.data, &format_tsv);
    for (long i = 0; i < CUES; i++) {
        char *end = NULL;
        row = strchr(row, '\n') + 1;
        long start = strtol(row, &end, 10), length = strtol(end, NULL, 10) - start;
        if (labs(start - 1000 * WORDS * i) > 5 || (i != MISTIMED && labs(length - 4900) > 5))
            fail_msg("cue %ld: %.20s", i, row);
    }
    buffer_free(&text);
    buffer_free(&heard);
}

TEST(the_command_keeps_the_format_of_subtitles_and_lists_what_it_left_out)
{
    scratch_text("late.srt", "1\n00:00:09,000 --> 00:00:12,000\n<i>Ab cd\nea bb</i>\n");
    Run run = SUCCEED(ALIGN "talk.wav - <late.srt");
    assert_contains(run.out, "1\n00:00:00,");
    assert_contains(run.out, "\n<i>Ab cd\nea bb</i>\n");
    assert_contains(SUCCEED(ALIGN "talk.wav late.srt --line-length 42").out, "\nAb cd ea bb\n");
    scratch_text("play.txt", "ANN: Ab cd [laughs] ea bb.\nBOB: Dec a cb ade.\n");
    run = SUCCEED(ALIGN "talk.wav play.txt -f txt");
    assert_string_equal(run.out, "ANN: Ab cd ea bb.\nBOB: Dec a cb ade.\n");
    assert_contains(run.err, "play.txt: left out headings or directions on line 1");
    assert_contains(SUCCEED(ALIGN "talk.wav play.txt -f ctm --verbatim").out, " ANN: ");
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
        cmocka_unit_test(names_become_speakers_and_directions_are_left_out),
        cmocka_unit_test(a_missing_or_an_extra_paragraph_displaces_nothing),
        cmocka_unit_test(text_for_which_as_much_was_said_is_kept),
        cmocka_unit_test(subtitles_get_new_times_and_nothing_else_changes),
        cmocka_unit_test(good_times_are_corrected_only_for_their_delay_and_drift),
        cmocka_unit_test(the_command_keeps_the_format_of_subtitles_and_lists_what_it_left_out),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
