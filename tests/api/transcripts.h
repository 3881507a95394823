/* Runs jobs through asr.h, and keeps what they deliver in a form that can be compared. */
#ifndef ASR_TESTS_API_TRANSCRIPTS_H
#define ASR_TESTS_API_TRANSCRIPTS_H

#include "base/text/utf8.h"
#include "tests/support/models.h"

#define assert_done(call, error) assert_ok((call) == ASR_OK, error)

enum { MOST_WORDS = 400 };

typedef struct {
    char text[4000];
    uint64_t digest; /* of every bit of the segments */
    int segments, windows, words;
    int64_t last_seek;
    const char *last_language;
    double first_start, last_end;
    double word_starts[MOST_WORDS], word_ends[MOST_WORDS];
    const char *fault; /* a promise of asr.h that was broken */

    /* Once the job has ended: */
    asr_error error;
    const char *language;
    double duration, position;
} Delivered;

static inline void digest_numbers(Delivered *transcript, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &numbers[i], sizeof bits);
        transcript->digest = random_mix(transcript->digest, bits);
    }
}

static inline void take_words(Delivered *transcript, const asr_word *word)
{
    for (; word && transcript->words < MOST_WORDS; word = word->next) {
        int at = transcript->words++;
        if (word->end < word->start || (at && word->start < transcript->word_ends[at - 1]))
            transcript->fault = "words are out of order";
        transcript->word_starts[at] = word->start;
        transcript->word_ends[at] = word->end;
        digest_numbers(transcript, (double[]){word->start, word->end, word->probability}, 3);
    }
}

/* Asserts nothing, so that any thread may call it. */
static inline void take_segments(Delivered *transcript, asr_job *job)
{
    for (const asr_segment *s; (s = asr_job_poll(job));) {
        if (s->id != transcript->segments || s->start < transcript->last_end || s->end < s->start)
            transcript->fault = "segments are out of order";
        if (!*s->text || !utf8_valid(s->text, strlen(s->text))) transcript->fault = "bad text";
        transcript->windows += !transcript->segments || s->seek != transcript->last_seek;
        if (!transcript->segments++) transcript->first_start = s->start;
        transcript->last_seek = s->seek;
        transcript->last_language = s->language;
        transcript->last_end = s->end;
        size_t used = strlen(transcript->text);
        snprintf(transcript->text + used, sizeof transcript->text - used, "%s", s->text);
        for (size_t i = 0; i < s->token_count; i++)
            transcript->digest = random_mix(transcript->digest, s->tokens[i]);
        double figures[] = {s->start, s->end, s->temperature, s->avg_logprob, s->no_speech_prob};
        digest_numbers(transcript, figures, COUNT_OF(figures));
        take_words(transcript, s->words);
    }
}

/* Steps until the job ends, and frees it. Asserts nothing. */
static inline void run_to_end(Delivered *transcript, asr_recognizer *recognizer, asr_job *job)
{
    while (asr_job_running(job) && asr_recognizer_step(recognizer, &transcript->error) == ASR_OK)
        take_segments(transcript, job);
    take_segments(transcript, job);
    asr_job_status(job, &transcript->error);
    transcript->language = asr_job_language(job);
    transcript->duration = asr_job_duration(job);
    transcript->position = asr_job_position(job);
    asr_job_free(job);
}

static inline void assert_whole(const Delivered *transcript)
{
    assert_done(transcript->error.status, transcript->error);
    if (transcript->fault) fail_msg("%s", transcript->fault);
    assert_near(transcript->position, transcript->duration, 0.01);
}

static inline void assert_same(const Delivered *actual, const Delivered *expected)
{
    assert_whole(actual);
    assert_true(expected->segments > 0);
    assert_string_equal(actual->text, expected->text);
    assert_int_equal(actual->digest, expected->digest);
}

static inline asr_model *open_model(const asr_options *options)
{
    asr_error error;
    asr_model *model = NULL;
    assert_done(asr_model_open(options, NULL, NULL, &model, &error), error);
    return model;
}

static inline asr_recognizer *create_recognizer(const asr_model *model, const char *options)
{
    asr_error error;
    asr_recognizer *recognizer = NULL;
    assert_done(asr_recognizer_create(model, options_of("%s", options), &recognizer, &error),
                error);
    return recognizer;
}

/* `path` is NULL for audio that will be pushed. */
static inline asr_job *submit(asr_recognizer *recognizer, const char *options, const char *path)
{
    asr_error error;
    asr_job *job = NULL;
    const asr_options *parsed = options_of("%s", options);
    assert_done(path ? asr_job_submit_file(recognizer, parsed, path, &job, &error)
                     : asr_job_submit(recognizer, parsed, &job, &error),
                error);
    return job;
}

static inline Delivered transcribe(asr_recognizer *recognizer, const char *options,
                                   const char *path)
{
    Delivered transcript = {0};
    run_to_end(&transcript, recognizer, submit(recognizer, options, path));
    assert_whole(&transcript);
    return transcript;
}

/* Sun audio, which of all formats has the simplest header: big-endian floats at 16 kHz. */
static inline const char *scratch_audio(const char *name, const float *samples, size_t count)
{
    const uint32_t header[] = {0x2e736e64, 24, (uint32_t)count * 4, 6, ASR_SAMPLE_RATE, 1};
    uint32_t *words = malloc(sizeof header + count * sizeof *samples);
    memcpy(words, header, sizeof header);
    memcpy(words + COUNT_OF(header), samples, count * sizeof *samples);
    for (size_t i = 0; i < COUNT_OF(header) + count; i++) words[i] = __builtin_bswap32(words[i]);
    const char *path = scratch_file(name, words, sizeof header + count * sizeof *samples);
    free(words);
    return path;
}

#endif
