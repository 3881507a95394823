/* Live jobs beside recordings, counted in steps of the recogniser. */
#include "tests/support/checkpoints.h"
#include "tests/support/models.h"

#include "transcribe/scheduler/scheduler.h"

#define SENTENCE                                                                                   \
    "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav"
#define OPTIONS "language=en beam=1"
#define assert_done(call, error) assert_ok((call) == ASR_OK, error)

enum { ROUND = ASR_SAMPLE_RATE / 10, SPEECH_SAMPLES = 6 * ASR_SAMPLE_RATE };

static float speech[SPEECH_SAMPLES];
static asr_model *model;

static int set_up(void **state)
{
    (void)state;
    asr_error error;
    asr_audio *audio = NULL;
    size_t count = 0;
    use_scratch_cache();
    assert_done(asr_audio_open(NULL, SENTENCE, &audio, &error), error);
    assert_done(asr_audio_seek(audio, 0.5, &error), error);
    assert_done(asr_audio_read(audio, speech, SPEECH_SAMPLES, &count, &error), error);
    assert_int_equal(count, SPEECH_SAMPLES);
    asr_audio_free(audio);
    assert_done(asr_model_open(options_of("model=" RANDOM_MODEL), NULL, NULL, &model, &error),
                error);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    asr_model_free(model);
    return 0;
}

static asr_recognizer *create_recognizer(void)
{
    asr_error error;
    asr_recognizer *recognizer = NULL;
    assert_done(asr_recognizer_create(model, options_of("threads=1 batch=3"), &recognizer, &error),
                error);
    return recognizer;
}

static void push(asr_job *job, size_t count)
{
    asr_error error;
    assert_done(asr_job_push(job, speech, count, &error), error);
}

static asr_job *submit_recording(asr_recognizer *recognizer)
{
    asr_error error;
    asr_job *job = NULL;
    assert_done(asr_job_submit(recognizer, options_of(OPTIONS " no-vad no-fallback"), &job, &error),
                error);
    for (int i = 0; i < 30; i++) push(job, SPEECH_SAMPLES);
    return job;
}

static asr_job *submit_live(asr_recognizer *recognizer, double interval)
{
    asr_error error;
    asr_job *job = NULL;
    assert_done(asr_job_submit_live(recognizer, options_of(OPTIONS " no-vad=false"), interval, &job,
                                    &error),
                error);
    return job;
}

static int lanes_of(const asr_recognizer *recognizer, const asr_job *job)
{
    int count = 0;
    const ModelRunner *runner = recognizer->runners[0];
    for (int i = 0; i < runner->lane_count; i++) count += runner->lanes[i].job == job;
    return count;
}

static void step(asr_recognizer *recognizer)
{
    asr_error error;
    assert_done(asr_recognizer_step(recognizer, &error), error);
}

TEST(a_live_round_begins_at_once_and_shares_the_batch)
{
    asr_recognizer *recognizer = create_recognizer();
    asr_job *recording = submit_recording(recognizer), *live = submit_live(recognizer, 1);
    for (int i = 0; i < 4; i++) step(recognizer);
    assert_int_equal(lanes_of(recognizer, recording), 2);
    push(live, ASR_SAMPLE_RATE + ROUND);
    step(recognizer);
    assert_int_equal(lanes_of(recognizer, live), 1);
    assert_int_equal(lanes_of(recognizer, recording), 2);
    asr_job_free(live);
    step(recognizer);
    assert_int_equal(lanes_of(recognizer, recording), 3);
    asr_job_free(recording);
    asr_recognizer_free(recognizer);
}

TEST(a_recording_waits_for_live_text_but_not_for_ever)
{
    asr_recognizer *recognizer = create_recognizer();
    asr_job *recording = submit_recording(recognizer), *live = submit_live(recognizer, 0.1);
    push(live, SPEECH_SAMPLES);
    while (!lanes_of(recognizer, recording)) step(recognizer);
    assert_in_range(live->frames.first * MEL_HOP / ROUND, 30, 50);
    asr_job_free(live);
    asr_job_free(recording);
    asr_recognizer_free(recognizer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_live_round_begins_at_once_and_shares_the_batch),
        cmocka_unit_test(a_recording_waits_for_live_text_but_not_for_ever),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
