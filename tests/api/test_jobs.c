/* The random checkpoint's text hardly depends on the sound, but its probabilities do, and in int8
 * they must agree to the bit. */
#include <pthread.h>
#include <unistd.h>

#include "tests/api/transcripts.h"
#include "tests/support/checkpoints.h"

#define QUICK "beam=2 no-fallback word-times "

enum { SECONDS = 66, SAMPLES = SECONDS * ASR_SAMPLE_RATE + 77 };

static float samples[SAMPLES];
static const char *long_file, *short_file;
static asr_model *model;
static asr_recognizer *recognizer;
static Delivered of_long, of_short;

static int set_up(void **state)
{
    (void)state;
    use_scratch_cache();
    const float *signal = signal_samples();
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = signal[i % SIGNAL_SAMPLES] * (0.3f + (float)i / SAMPLES);
    long_file = scratch_audio("long.au", samples, SAMPLES);
    short_file = scratch_audio("short.au", signal, SIGNAL_SAMPLES);
    model = open_model(options_of("model=" RANDOM_MODEL));
    recognizer = create_recognizer(model, "threads=1");
    of_long = transcribe(recognizer, QUICK, long_file);
    of_short = transcribe(recognizer, QUICK, short_file);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    return 0;
}

static void step(asr_recognizer *stepped)
{
    asr_error error;
    assert_done(asr_recognizer_step(stepped, &error), error);
}

/* Pushes pieces of up to `most` samples, each only once the job wants it. */
static Delivered push_all(const char *options, const float *audio, int count, int most)
{
    asr_error error;
    Delivered transcript = {0};
    asr_job *job = submit(recognizer, options, NULL);
    for (int at = 0, size = 0, piece = 0; at < count; at += size) {
        while (!asr_job_wants_audio(job)) step(recognizer);
        size = most >= count ? count : random_below(most, piece++, most + 1);
        size = MIN(size, count - at);
        assert_done(asr_job_push(job, audio + at, size, &error), error);
    }
    assert_done(asr_job_end_audio(job, &error), error);
    run_to_end(&transcript, recognizer, job);
    assert_whole(&transcript);
    return transcript;
}

TEST(a_long_recording_is_covered_in_order)
{
    assert_near(of_long.duration, (double)SAMPLES / ASR_SAMPLE_RATE, 1e-9);
    assert_true(of_long.windows >= 3 && of_long.last_seek >= (SECONDS - 30) * 100);
    assert_true(of_long.words >= 3 && of_long.word_ends[of_long.words - 1] <= of_long.duration);
    assert_non_null(of_long.language);
}

TEST(pushed_audio_equals_the_file_whatever_the_pieces)
{
    const int most[] = {200, 300000, SAMPLES};
    for (size_t i = 0; i < COUNT_OF(most); i++) {
        Delivered pushed = push_all(QUICK, samples, SAMPLES, most[i]);
        assert_same(&pushed, &of_long);
    }
    Delivered pushed = push_all(QUICK, signal_samples(), SIGNAL_SAMPLES, 1);
    assert_same(&pushed, &of_short);
}

TEST(the_reference_covers_a_long_recording_pushed_or_read)
{
    Delivered read = transcribe(recognizer, QUICK "reference", long_file);
    assert_true(read.windows >= 3 && read.last_seek >= (SECONDS - 30) * 100);
    assert_int_not_equal(read.digest, of_long.digest);
    Delivered pushed = push_all(QUICK "reference", samples, SAMPLES, 50000);
    assert_same(&pushed, &read);
}

TEST(start_and_end_equal_a_cut_recording_at_later_times)
{
    const char *options = QUICK "start=40.25 end=47";
    Delivered part = transcribe(recognizer, options, long_file);
    Delivered pushed = push_all(options, samples, SAMPLES, 30000);
    assert_same(&pushed, &part);
    assert_near(part.duration, 6.75, 0);

    Delivered cut = push_all(QUICK, samples + 644000, 108000, SAMPLES);
    assert_string_equal(part.text, cut.text);
    assert_near(part.first_start, cut.first_start + 40.25, 1e-9);
    for (int i = 0; i < cut.words; i++)
        assert_near(part.word_ends[i], cut.word_ends[i] + 40.25, 1e-9);
    assert_near(transcribe(recognizer, QUICK "start=4 end=99", short_file).duration, 1, 0);
}

TEST(a_job_depends_on_neither_its_neighbours_nor_the_batch_nor_the_threads)
{
    const char *sampled = "beam=3 temperature=0.8 seed=5 language=de task=translate prompt=the";
    Delivered alone = transcribe(recognizer, sampled, short_file);
    const char *shapes[] = {"batch=1 threads=2", "batch=3 threads=1", "batch=9 threads=4"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        asr_recognizer *other = create_recognizer(model, shapes[i]);
        asr_job *jobs[] = {submit(other, sampled, short_file), submit(other, QUICK, long_file),
                           submit(other, QUICK, short_file)};
        const Delivered *expected[] = {&alone, &of_long, &of_short};
        for (int j = 2; j >= 0; j--) {
            Delivered transcript = {0};
            run_to_end(&transcript, other, jobs[j]);
            assert_same(&transcript, expected[j]);
        }
        asr_recognizer_free(other);
    }
}

TEST(the_seed_and_the_prompt_reach_the_search)
{
    const char *options[] = {"beam=1 temperature=1 seed=1", "beam=1 temperature=1 seed=2",
                             "beam=1 temperature=1 seed=2 prompt=the"};
    for (size_t i = 1; i < COUNT_OF(options); i++) {
        assert_int_not_equal(transcribe(recognizer, options[i], short_file).digest,
                             transcribe(recognizer, options[i - 1], short_file).digest);
    }
}

TEST(freeing_a_job_at_any_point_harms_no_other)
{
    for (int steps = 0; steps < 30; steps = 2 * steps + 1) {
        asr_job *doomed = submit(recognizer, QUICK, long_file);
        asr_job *kept = submit(recognizer, QUICK, short_file);
        for (int i = 0; i < steps; i++) step(recognizer);
        assert_true(asr_job_running(doomed));
        asr_job_free(doomed);
        Delivered transcript = {0};
        run_to_end(&transcript, recognizer, kept);
        assert_same(&transcript, &of_short);
    }
}

TEST(a_job_is_wanted_only_while_there_is_room)
{
    asr_recognizer *pair = create_recognizer(model, "batch=2 threads=1");
    asr_job *jobs[2];
    for (int i = 0; i < 2; i++) {
        assert_true(asr_recognizer_wants_job(pair));
        jobs[i] = submit(pair, QUICK, short_file);
        assert_false(asr_recognizer_wants_job(pair));
        step(pair);
    }
    assert_false(asr_recognizer_wants_job(pair));
    asr_job_free(jobs[0]);
    assert_true(asr_recognizer_wants_job(pair));
    asr_job_free(jobs[1]);
    asr_recognizer_free(pair);
}

static void *interrupt_soon(void *target)
{
    usleep(3000);
    asr_recognizer_interrupt(target);
    return NULL;
}

TEST(an_interrupt_ends_every_later_step_and_keeps_what_was_finished)
{
    asr_recognizer *stopped = create_recognizer(model, "batch=1");
    asr_job *done = submit(stopped, QUICK, short_file), *endless = submit(stopped, QUICK, NULL);
    while (asr_job_running(done)) step(stopped);
    pthread_t thread;
    assert_false(pthread_create(&thread, NULL, interrupt_soon, stopped));
    asr_error error;
    assert_done(asr_job_push(endless, samples, SAMPLES, &error), error);
    while (asr_recognizer_step(stopped, &error) == ASR_OK) continue;
    pthread_join(thread, NULL);
    assert_int_equal(error.status, ASR_ERROR_CANCELLED);
    assert_int_equal(asr_recognizer_step(stopped, NULL), ASR_ERROR_CANCELLED);

    Delivered transcript = {0};
    run_to_end(&transcript, stopped, done);
    assert_same(&transcript, &of_short);
    asr_job_free(endless);
    asr_recognizer_free(stopped);
}

typedef struct {
    pthread_t thread;
    const asr_options *options;
    Delivered transcript;
} Caller;

static void *call(void *argument)
{
    Caller *caller = argument;
    asr_error *error = &caller->transcript.error;
    asr_recognizer *own = NULL;
    asr_job *job = NULL;
    if (asr_recognizer_create(model, caller->options, &own, error) == ASR_OK &&
        asr_job_submit_file(own, caller->options, long_file, &job, error) == ASR_OK) {
        run_to_end(&caller->transcript, own, job);
    }
    asr_recognizer_free(own);
    return NULL;
}

TEST(one_model_serves_several_threads)
{
    Caller callers[3];
    for (int i = 0; i < 3; i++) {
        callers[i] = (Caller){.options = options_of(QUICK "threads=%d", 1 + i % 2)};
        assert_false(pthread_create(&callers[i].thread, NULL, call, &callers[i]));
    }
    for (int i = 0; i < 3; i++) pthread_join(callers[i].thread, NULL);
    for (int i = 0; i < 3; i++) assert_same(&callers[i].transcript, &of_long);
}

TEST(silence_and_scraps_give_no_text)
{
    static const float silence[SAMPLES];
    const int lengths[] = {0, 1, 161, 30 * ASR_SAMPLE_RATE, SAMPLES};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        assert_int_equal(push_all("", silence, lengths[i], SAMPLES).segments, 0);
    assert_int_equal(push_all("", samples, 1000, SAMPLES).segments, 0);
    assert_int_equal(push_all("reference", samples, 0, SAMPLES).segments, 0);
}

TEST(a_file_that_breaks_off_gives_what_came_before)
{
    const char *path = scratch_audio("broken.au", samples, SAMPLES);
    assert_false(truncate(path, 24 + 4 * 8 * ASR_SAMPLE_RATE));
    Delivered transcript = {0};
    run_to_end(&transcript, recognizer, submit(recognizer, QUICK, path));
    assert_int_equal(transcript.error.status, ASR_ERROR_FORMAT);
    assert_contains(transcript.error.message, "broken.au");
    assert_int_equal(transcript.digest, transcribe(recognizer, QUICK "end=8", long_file).digest);
}

static void assert_refused(asr_recognizer *refuser, const char *options, const char *cause)
{
    asr_error error;
    asr_job *job = NULL;
    assert_int_equal(asr_job_submit(refuser, options_of("%s", options), &job, &error),
                     ASR_ERROR_USAGE);
    assert_null(job);
    assert_contains(error.message, cause);
}

TEST(misuse_is_refused)
{
    assert_refused(recognizer, "beam=2 nbest=3", "nbest (3) cannot be more than beam (2)");
    assert_refused(recognizer, "start=5 end=5", "must be after start");
    assert_refused(recognizer, "language=yue", "no token for cantonese");

    asr_job *read = submit(recognizer, "", short_file), *pushed = submit(recognizer, "", NULL);
    assert_int_equal(asr_job_push(read, samples, 1, NULL), ASR_ERROR_USAGE);
    assert_int_equal(asr_job_push(pushed, (float[]){0, NAN}, 2, NULL), ASR_ERROR_FORMAT);
    assert_near(asr_job_duration(pushed), 0, 0);
    assert_int_equal(asr_job_end_audio(pushed, NULL), ASR_OK);
    assert_int_equal(asr_job_push(pushed, samples, 1, NULL), ASR_ERROR_USAGE);
    asr_job_free(read);
    asr_job_free(pushed);
}

TEST(an_english_model_with_128_mel_bins_only_transcribes_english)
{
    const char *folder = write_variant("english", (Variant){.wide_stem = true});
    set_json(folder, "config.json", "num_mel_bins", "128");
    set_json(folder, "generation_config.json", "is_multilingual", "false");
    asr_model *english = open_model(options_of("model=%s", folder));
    asr_recognizer *own = create_recognizer(english, "");
    Delivered transcript = transcribe(own, QUICK "language=auto", short_file);
    assert_string_equal(transcript.language, "en");
    assert_true(transcript.words > 0);
    assert_refused(own, "language=de", "only transcribes English");
    assert_refused(own, "task=translate", "only transcribes English");
    asr_recognizer_free(own);
    asr_model_free(english);
}

TEST(weights_that_overflow_fail_the_job)
{
    Variant variant = {.altered = "model.decoder.layer_norm.bias", .value = 3e38f};
    const char *folder = write_variant("overflowing", variant);
    for (int quantized = 0; quantized < 2; quantized++) {
        asr_model *damaged =
            open_model(options_of("model=%s precision=%s", folder, quantized ? "int8" : "f32"));
        asr_recognizer *own = create_recognizer(damaged, "");
        Delivered transcript = {0};
        run_to_end(&transcript, own, submit(own, QUICK "language=en", short_file));
        assert_int_equal(transcript.segments, 0);
        assert_contains(transcript.error.message, "weights are damaged");
        asr_recognizer_free(own);
        asr_model_free(damaged);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_recording_is_covered_in_order),
        cmocka_unit_test(pushed_audio_equals_the_file_whatever_the_pieces),
        cmocka_unit_test(the_reference_covers_a_long_recording_pushed_or_read),
        cmocka_unit_test(start_and_end_equal_a_cut_recording_at_later_times),
        cmocka_unit_test(a_job_depends_on_neither_its_neighbours_nor_the_batch_nor_the_threads),
        cmocka_unit_test(the_seed_and_the_prompt_reach_the_search),
        cmocka_unit_test(freeing_a_job_at_any_point_harms_no_other),
        cmocka_unit_test(a_job_is_wanted_only_while_there_is_room),
        cmocka_unit_test(an_interrupt_ends_every_later_step_and_keeps_what_was_finished),
        cmocka_unit_test(one_model_serves_several_threads),
        cmocka_unit_test(silence_and_scraps_give_no_text),
        cmocka_unit_test(a_file_that_breaks_off_gives_what_came_before),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(an_english_model_with_128_mel_bins_only_transcribes_english),
        cmocka_unit_test(weights_that_overflow_fail_the_job),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
