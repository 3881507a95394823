/* Which windows a job offers, given hand-made results of the earlier ones. */
#include "tests/transcribe/results.h"
#include "transcribe/scheduler/job.h"
#include "transcribe/segments/segments.h"

/* 70 seconds, of which the last five are ten times as loud. */
static Job *start_job(const char *options)
{
    Error error;
    Job *job = job_create(random_whisper(false), options_of("%s", options), (JobInput){0}, &error);
    assert_ok(job, error);
    static float samples[SIGNAL_SAMPLES];
    memcpy(samples, signal_samples(), sizeof samples);
    for (int part = 0; part < 14; part++) {
        for (int i = 0; part == 13 && i < SIGNAL_SAMPLES; i++) samples[i] *= 10;
        assert_ok(frames_push(&job->frames, samples, SIGNAL_SAMPLES, &error), error);
    }
    frames_end_audio(&job->frames);
    return job;
}

typedef struct {
    Window window;
    AudioSpan *span;
} Offer;

static Offer next_offer(Job *job)
{
    Offer offer = {0};
    offer.span = job_next_window(job, (JobTools){&(Prober){0}, NULL}, true, &offer.window);
    return offer;
}

static void finish(Job *job, Offer offer, const char *script, double temperature)
{
    Error error;
    SegmentQueue segments = {0};
    DecodeResult result = {{hypothesis_of(script)}, .count = 1, .temperature = temperature};
    Coverage coverage = result_coverage(job->own.model, &offer.window, &result);
    assert_ok(
        segments_from_result(job->own.model, &offer.window, &result, coverage, &segments, &error),
        error);
    job_finish_window(job, offer.span, &result, coverage, false, &segments);
}

static Offer expect_offer(Job *job, int first_frame, int frames, const char *prompt)
{
    Offer offer = next_offer(job);
    Hypothesis expected = hypothesis_of(prompt);
    assert_non_null(offer.span);
    assert_int_equal(offer.window.first_frame, first_frame);
    assert_int_equal(offer.window.mel.count, frames);
    assert_int_equal(offer.window.earlier_count, expected.length);
    for (int i = 0; i < expected.length; i++)
        assert_int_equal(offer.window.earlier[i], expected.tokens[i]);
    return offer;
}

TEST(the_reference_goes_on_from_each_result_and_is_prompted_by_it)
{
    Job *job = start_job("reference language=en prompt=x");
    Offer first = expect_offer(job, 0, 3000, " x");
    assert_null(next_offer(job).span);
    finish(job, first, "<0>b<2><2>c<8><8>d", 0);
    finish(job, expect_offer(job, 800, 3000, " x<0>b<2><2>c<8>"), "<1>e<3>", 0.4);
    finish(job, expect_offer(job, 3800, 3000, " x<0>b<2><2>c<8><1>e<3>"), "<0>f<20><20>", 0.6);
    Offer last = expect_offer(job, 5800, 1200, "");
    assert_true(last.window.pad_with_zeros);
    assert_near(first.window.peak, last.window.peak, 0);
    assert_near(last.window.peak, log_mel_peak(last.window.mel.values, 1200 * 80), 0);
    finish(job, last, "<0>g<1>", 0);
    assert_false(job_running(job));
    job_free(job);
}

TEST(independent_windows_keep_the_language_of_speech_and_are_delivered_in_order)
{
    Job *job = start_job("prompt=x");
    Offer first = next_offer(job);
    assert_true(job_learn_language(job, first.span, random_language("ko"), false));
    assert_null(job->language);
    assert_true(job_learn_language(job, first.span, random_language("de"), true));
    Offer second = next_offer(job);
    assert_string_equal(second.window.language->code, "de");
    assert_int_equal(second.window.first_frame, first.window.mel.count);
    assert_int_equal(second.window.earlier_count, 2);

    finish(job, second, "<0>c<1>", 0);
    assert_null(job_poll(job));
    finish(job, first, "<0>a<4><4>z", 0);
    assert_string_equal(job_poll(job)->text, "a");
    assert_null(job_poll(job));
    finish(job, expect_offer(job, 400, first.window.mel.count - 400, " x"), "<0>b<1>", 0);
    assert_string_equal(job_poll(job)->text, "b");
    assert_string_equal(job_poll(job)->text, "c");
    assert_true(job_running(job));
    job_free(job);
}

TEST(a_span_for_whisper_keeps_only_the_frames_near_speech)
{
    enum { COUNT = 40, PADDING = 3 };
    for (uint64_t key = 0; key < 100; key++) {
        float values[COUNT];
        FrameMark marks[COUNT];
        for (int t = 0; t < COUNT; t++) {
            values[t] = (float)t;
            marks[t] = (FrameMark){t, t == (int)key % COUNT || !random_below(key, t, 12), 1};
        }
        Error error;
        AudioSpan *span = span_create((MelFrames){values, COUNT, 1, marks}, 0, &error);
        span_keep_speech(span, PADDING);
        int kept = 0;
        for (int t = 0; t < COUNT; t++) {
            bool near = false;
            for (int u = 0; u < COUNT; u++) near |= marks[u].spoken && abs(u - t) <= PADDING;
            if (!near) continue;
            assert_int_equal(span->marks[kept].source, t);
            assert_int_equal((int)span->mel[kept++], t);
        }
        assert_int_equal(span->frames, kept);
        span_free(span);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_goes_on_from_each_result_and_is_prompted_by_it),
        cmocka_unit_test(
            independent_windows_keep_the_language_of_speech_and_are_delivered_in_order),
        cmocka_unit_test(a_span_for_whisper_keeps_only_the_frames_near_speech),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
