/* whisper-tiny on five LibriVox sentences, with their transcripts, from pocketsphinx-testdata. */
#include "frontend/audio.h"
#include "score/errors.h"
#include "tests/api/transcripts.h"
#include "text/normalize.h"

#define LIBRIVOX "/usr/share/pocketsphinx/test/data/librivox/"

enum { SENTENCES = 5, PAUSE_SECONDS = 3 };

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
    Transcript transcript = transcribe(recognizer, "", sentences[0].path);
    assert_string_equal(transcript.language, "en");
    assert_true(word_error_rate(sentences[0].text, transcript.text) <= 15);
}

/* Returns the time at which the sentence ends. */
static double push_sentence(asr_job *job, const char *path)
{
    static float samples[10 * ASR_SAMPLE_RATE];
    static const float pause[PAUSE_SECONDS * ASR_SAMPLE_RATE];
    Error error;
    size_t count = 0;
    AudioReader *reader = audio_open(path, &error);
    assert_ok(reader && audio_read(reader, samples, COUNT_OF(samples), &count, &error), error);
    audio_close(reader);
    assert_done(asr_job_push(job, samples, count, &error), error);
    assert_done(asr_job_push(job, pause, COUNT_OF(pause), &error), error);
    return asr_job_duration(job) - PAUSE_SECONDS;
}

static int count_words(const char *text)
{
    int count = 0;
    while (token_next(&text, UNIT_WORD).size) count++;
    return count;
}

TEST(joined_beyond_a_window_each_word_falls_in_its_sentence)
{
    if (!model) SKIP("whisper-tiny is not cached, and there is no network");
    asr_job *job = submit(recognizer, "word-times", NULL);
    double ends[SENTENCES];
    Buffer said = {0};
    for (int i = 0; i < SENTENCES; i++) {
        ends[i] = push_sentence(job, sentences[i].path);
        buffer_append_text(&said, sentences[i].text);
    }
    assert_int_equal(asr_job_end_audio(job, NULL), ASR_OK);
    Transcript transcript = {0};
    run_to_end(&transcript, recognizer, job);
    assert_whole(&transcript);
    assert_true(transcript.duration > 35 && transcript.windows >= 2);
    assert_true(word_error_rate(said.data, transcript.text) <= 15);
    buffer_free(&said);

    int placed = 0;
    for (int i = 0; i < SENTENCES; i++) {
        double start = i ? ends[i - 1] + PAUSE_SECONDS : 0;
        int inside = 0;
        for (int w = 0; w < transcript.words; w++) {
            inside += transcript.word_starts[w] >= start - 0.5 &&
                      transcript.word_ends[w] <= ends[i] + 0.5;
        }
        assert_near(inside, count_words(sentences[i].text), 3); /* hyphens join some */
        placed += inside;
    }
    assert_int_equal(placed, transcript.words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sentence_is_transcribed_and_its_language_detected),
        cmocka_unit_test(joined_beyond_a_window_each_word_falls_in_its_sentence),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
