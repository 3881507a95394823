/* whisper-tiny on five LibriVox sentences, with their transcripts, from pocketsphinx-testdata. */
#include "frontend/audio/audio.h"
#include "score/errors.h"
#include "tests/api/transcripts.h"
#include "text/normalize/normalize.h"

#define LIBRIVOX "/usr/share/pocketsphinx/test/data/librivox/"

#define DETECTING "no-vad=false "

enum { SENTENCES = 5, PAUSE_SECONDS = 12 };

static struct {
    char text[200], path[200];
} sentences[SENTENCES];
static asr_model *model;
static asr_recognizer *recognizer;

static int set_up(void **state)
{
    (void)state;
    const char *line = read_text(LIBRIVOX "transcription");
    for (int i = 0; i < SENTENCES; i++, line = strchr(line, '\n') + 1) {
        char name[100];
        assert_int_equal(sscanf(line, "<s>%199[^<]</s> (%99[^)]", sentences[i].text, name), 2);
        snprintf(sentences[i].path, sizeof sentences[i].path, LIBRIVOX "%s.wav", name);
    }
    use_scratch_cache();
    asr_error error;
    asr_status status = asr_model_open(options_of("model=tiny"), NULL, NULL, &model, &error);
    if (status == ASR_ERROR_NETWORK) return 0;
    assert_done(status, error);
    recognizer = create_recognizer(model, "");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    return 0;
}

static double word_error_rate(const char *said, const char *heard)
{
    Error error;
    ErrorCounts counts = {0};
    char *reference = text_normalize(NORMALIZE_ENGLISH, said, &error);
    char *hypothesis = text_normalize(NORMALIZE_ENGLISH, heard, &error);
    assert_ok(reference && hypothesis &&
                  errors_count(reference, hypothesis, UNIT_WORD, &counts, &error),
              error);
    free(reference);
    free(hypothesis);
    print_message("WER %.1f:%s\n", errors_rate(counts), heard);
    return errors_rate(counts);
}

TEST(one_sentence_is_transcribed_and_its_language_detected)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    Delivered transcript = transcribe(recognizer, DETECTING, sentences[0].path);
    assert_string_equal(transcript.language, "en");
    assert_true(word_error_rate(sentences[0].text, transcript.text) <= 15);
}

/* Hiss with a beep every half second; or silence, at a level of 0. */
static void push_noise(asr_job *job, int seconds, float level)
{
    static float samples[ASR_SAMPLE_RATE];
    for (int i = 0; i < ASR_SAMPLE_RATE; i++)
        samples[i] =
            level * (random_value(1, i) / 4 + (i % 8000 < 2000 ? sinf(0.3f * (float)i) : 0));
    while (seconds--) assert_int_equal(asr_job_push(job, samples, COUNT_OF(samples), NULL), ASR_OK);
}

/* Returns the time at which it ends. */
static double push_speech(asr_job *job, const char *path, float gain)
{
    static float samples[10 * ASR_SAMPLE_RATE];
    Error error;
    size_t count = 0;
    AudioReader *reader = audio_open(path, &error);
    assert_ok(reader && audio_read(reader, samples, COUNT_OF(samples), &count, &error), error);
    audio_close(reader);
    for (size_t i = 0; i < count; i++) samples[i] *= gain;
    assert_done(asr_job_push(job, samples, count, &error), error);
    return asr_job_duration(job);
}

static Delivered hear_out(asr_job *job)
{
    assert_int_equal(asr_job_end_audio(job, NULL), ASR_OK);
    Delivered transcript = {0};
    run_to_end(&transcript, recognizer, job);
    assert_whole(&transcript);
    return transcript;
}

static int count_words(const char *text)
{
    int count = 0;
    while (token_next(&text, UNIT_WORD).size) count++;
    return count;
}

TEST(among_noises_and_a_quiet_sentence_each_word_falls_in_its_own)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    asr_job *job = submit(recognizer, DETECTING "word-times", NULL);
    double ends[SENTENCES];
    Buffer said = {0};
    for (int i = 0; i < SENTENCES; i++) {
        push_noise(job, PAUSE_SECONDS, 0.1f * (float)(i % 2));
        ends[i] = push_speech(job, sentences[i].path, i == 2 ? 0.03f : 1);
        buffer_append_text(&said, sentences[i].text);
    }
    Delivered transcript = hear_out(job);
    assert_true(transcript.segments >= SENTENCES);
    assert_true(word_error_rate(said.data, transcript.text) <= 15);
    buffer_free(&said);

    int placed = 0;
    for (int i = 0; i < SENTENCES; i++) {
        double start = (i ? ends[i - 1] : 0) + PAUSE_SECONDS;
        int inside = 0;
        for (int w = 0; w < transcript.words; w++) {
            inside += transcript.word_starts[w] >= start - 0.1 &&
                      transcript.word_ends[w] <= ends[i] + 0.1;
        }
        assert_near(inside, count_words(sentences[i].text), 3); /* hyphens join some */
        placed += inside;
    }
    assert_int_equal(placed, transcript.words);
}

TEST(noise_gives_no_text_and_does_not_choose_the_language)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    asr_job *job = submit(recognizer, DETECTING, NULL);
    push_noise(job, 40, 0.2f);
    Delivered transcript = hear_out(job);
    assert_true(transcript.segments == 0 && !transcript.language);
}

TEST(a_sentence_said_three_times_appears_three_times)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    asr_job *job = submit(recognizer, DETECTING "language=en beam=1", NULL);
    for (int i = 0; i < 3; i++) push_speech(job, sentences[1].path, 1);
    assert_near(count_words(hear_out(job).text), 3 * count_words(sentences[1].text), 4);
}

TEST(languages_can_be_limited_and_detected_anew_after_a_pause)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    Run run = run_shell(
        "espeak-ng -v de -s 140 -w de.wav 'Guten Morgen, ich möchte heute mit dem Zug nach "
        "Berlin fahren und dort meine Schwester besuchen.'");
    assert_int_equal(run.status, 0);
    asr_job *job =
        submit(recognizer, DETECTING "language=de,en mixed-languages beam=1 no-fallback", NULL);
    push_speech(job, sentences[0].path, 1);
    push_noise(job, 1, 0);
    push_speech(job, scratch_path("de.wav"), 1);
    Delivered transcript = hear_out(job);
    assert_string_equal(transcript.language, "en");
    assert_string_equal(transcript.last_language, "de");
    transcript =
        transcribe(recognizer, DETECTING "language=fr,es beam=1 no-fallback", sentences[1].path);
    assert_contains("fr es", transcript.language);
}

/* What the job delivers until it wants more audio. */
static const char *hear_so_far(asr_job *job, Delivered *all)
{
    size_t before = strlen(all->text);
    while (!asr_job_wants_audio(job) && asr_job_running(job))
        assert_int_equal(asr_recognizer_step(recognizer, NULL), ASR_OK);
    take_segments(all, job);
    return all->text + before;
}

TEST(a_flush_delivers_the_last_words_and_the_job_goes_on)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    asr_job *job = submit(recognizer, "language=en", NULL);
    assert_int_equal(asr_job_flush(job, NULL), ASR_ERROR_USAGE);
    asr_job_free(job);
    assert_int_equal(
        asr_job_submit_live(recognizer, options_of(DETECTING "language=en beam=1"), 2, &job, NULL),
        ASR_OK);
    Delivered all = {0};
    push_speech(job, sentences[1].path, 1);
    assert_null(strstr(hear_so_far(job, &all), "young man"));
    assert_int_equal(asr_job_flush(job, NULL), ASR_OK);
    assert_contains(hear_so_far(job, &all), "young man");
    assert_int_equal(asr_job_flush(job, NULL), ASR_OK);
    assert_string_equal(hear_so_far(job, &all), "");
    push_speech(job, sentences[4].path, 1);
    assert_int_equal(asr_job_flush(job, NULL), ASR_OK);
    assert_true(word_error_rate(sentences[4].text, hear_so_far(job, &all)) <= 25);
    assert_null(all.fault);
    assert_int_equal(asr_job_end_audio(job, NULL), ASR_OK);
    assert_string_equal(hear_so_far(job, &all), "");
    assert_false(asr_job_running(job));
    asr_job_free(job);
}

TEST(a_turn_too_short_to_show_its_language_is_still_delivered)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    asr_job *job = NULL;
    assert_int_equal(asr_job_submit_live(recognizer, options_of(DETECTING "beam=1"), 2, &job, NULL),
                     ASR_OK);
    Delivered all = {0};
    push_speech(job, sentences[1].path, 1);
    assert_int_equal(asr_job_flush(job, NULL), ASR_OK);
    assert_contains(hear_so_far(job, &all), "young man");
    push_speech(job, sentences[0].path, 1);
    assert_int_equal(asr_job_flush(job, NULL), ASR_OK);
    assert_true(word_error_rate(sentences[0].text, hear_so_far(job, &all)) <= 40);
    assert_string_equal(asr_job_language(job), "en");
    asr_job_free(job);
}

static asr_job *submit_minutes(asr_recognizer *to, const char *options)
{
    asr_job *job = submit(to, options, NULL);
    for (int i = 0; i < 14; i++) {
        push_speech(job, sentences[i % 2].path, 1);
        push_noise(job, 1, 0);
    }
    assert_int_equal(asr_job_end_audio(job, NULL), ASR_OK);
    return job;
}

TEST(a_resumed_job_delivers_just_what_the_first_had_not)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    const char *options = DETECTING "beam=1 word-times start=0.5";
    Delivered whole = {0}, parts = {0};
    run_to_end(&whole, recognizer, submit_minutes(recognizer, options));
    asr_recognizer *in_turn = create_recognizer(model, "batch=1");
    asr_job *job = submit_minutes(in_turn, options);
    while (parts.windows < 2 && asr_recognizer_step(in_turn, NULL) == ASR_OK &&
           asr_job_running(job))
        take_segments(&parts, job);
    double position = asr_job_position(job);
    asr_job_free(job);
    asr_recognizer_free(in_turn);
    assert_in_range(parts.segments, 1, whole.segments - 1);
    job = submit_minutes(recognizer, options);
    asr_job_resume(job, position);
    run_to_end(&parts, recognizer, job);
    assert_string_equal(parts.text, whole.text);
    assert_int_equal(parts.digest, whole.digest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sentence_is_transcribed_and_its_language_detected),
        cmocka_unit_test(among_noises_and_a_quiet_sentence_each_word_falls_in_its_own),
        cmocka_unit_test(noise_gives_no_text_and_does_not_choose_the_language),
        cmocka_unit_test(a_sentence_said_three_times_appears_three_times),
        cmocka_unit_test(languages_can_be_limited_and_detected_anew_after_a_pause),
        cmocka_unit_test(a_flush_delivers_the_last_words_and_the_job_goes_on),
        cmocka_unit_test(a_turn_too_short_to_show_its_language_is_still_delivered),
        cmocka_unit_test(a_resumed_job_delivers_just_what_the_first_had_not),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
