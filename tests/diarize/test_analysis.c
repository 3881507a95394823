#include "diarize/analysis.h"
#include "tests/support/numbers.h"

/* ---- Joining windows ---- */

/* Person 0 speaks until 150, person 1 from 250 to 400, over the join of two windows, and person 0
 * again from 370 to 480. Person 2 speaks from 600 to 840, with a pause at 700 that the network
 * passes over. */
static int people_at(int t)
{
    return (t < 150 || (t >= 370 && t < 480)) | (t >= 250 && t < 400) << 1 |
           (t >= 600 && t < 840) << 2;
}

/* Each window numbers the people in its own way. */
static void add_window(Activity *activity, int window)
{
    static float samples[SEGMENTATION_WINDOW], logits[WINDOW_FRAMES][SEGMENTATION_CLASSES];
    int first = window * WINDOW_STEP;
    for (int i = 0; i < SEGMENTATION_WINDOW; i++) {
        int t = first + (i - FIRST_FRAME_SAMPLE) / SEGMENTATION_HOP;
        samples[i] = random_value(window, i) * (t >= 700 && t < 730 ? 0.001f : 0.1f);
    }
    for (int t = 0; t < WINDOW_FRAMES; t++) {
        int set = people_at(first + t) << window;
        for (int c = 0; c < SEGMENTATION_CLASSES; c++)
            logits[t][c] = segmentation_sets[c] == ((set | set >> LOCAL_SPEAKERS) & 7) ? 9 : 0;
    }
    LocalSpeakers local;
    activity_add_window(activity, first, samples,
                        (Tensor){logits[0], NULL, WINDOW_FRAMES, SEGMENTATION_CLASSES}, &local);
    for (int t = 0; t < WINDOW_FRAMES; t++) assert_int_equal(local.sets[t], people_at(first + t));
}

TEST(windows_are_joined_with_their_overlap_and_cut_at_pauses)
{
    Activity activity = {0};
    Buffer found = {0}, text = {0};
    for (int window = 0; window < 2; window++) {
        add_window(&activity, window);
        activity_cut(&activity, window ? INT64_MAX : WINDOW_STEP, &found);
        activity_forget(&activity);
    }
    for (size_t i = 0; i < found.size / sizeof(Subsegment); i++) {
        const Subsegment *speech = (const Subsegment *)found.data + i;
        buffer_printf(&text, "%d:%d-%d/%.0f ", speech->lane, (int)speech->begin, (int)speech->end,
                      speech->alone / FRAME_SECONDS);
    }
    assert_string_equal(buffer_text(&text),
                        "0:0-150/150 0:370-480/80 1:250-400/120 2:600-715/115 2:715-840/125 ");
    buffer_free(&found);
    buffer_free(&text);
    buffer_free(&activity.frames);
}

/* ---- The stream ---- */

typedef struct {
    uint64_t digest;
    double seconds;   /* of speech */
    size_t most_held; /* bytes of audio */
} Analysed;

static Analysed analyse(int threads, int count, int at_once)
{
    Error error;
    SpeakerNetworks *networks = speaker_networks_open(
        (SpeakerNetworkRequest){"tests/fixtures/speakers-random", true, .threads = threads},
        &error);
    assert_ok(networks, error);
    VoiceAnalysis analysis = analysis_start(networks);
    Analysed result = {0};
    for (int done = 0; !analysis.finished;) {
        int more = MIN(at_once, count - done);
        float *samples = buffer_extend(&analysis.samples, more * sizeof(float));
        for (int i = 0; i < more; i++, done++)
            samples[i] = random_value(1, done) * (float)(1 + done / 9000 % 3) / 9;
        result.most_held = MAX(result.most_held, analysis.samples.size);
        while (analysis_ready(&analysis, !more))
            assert_ok(analysis_step(&analysis, !more, &error), error);
    }
    const Evidence *evidence = &analysis.evidence;
    for (size_t i = 0; i < evidence_count(evidence); i++) {
        const Subsegment *speech = evidence_at(evidence, i);
        const float *embedding = evidence_embedding(evidence, i);
        assert_true(isfinite(embedding[0]) && embedding[0] != 0);
        result.seconds += (double)(speech->end - speech->begin) * FRAME_SECONDS;
        result.digest = random_mix_bytes(random_mix(result.digest, speech->end), embedding,
                                         evidence->dimensions * sizeof(float));
    }
    analysis_free(&analysis);
    speaker_networks_free(networks);
    return result;
}

/* The random network hears one person speak throughout. */
TEST(all_of_a_recording_is_heard_whatever_its_length)
{
    static const int lengths[] = {0,    SEGMENTATION_FIELD - 1, SEGMENTATION_FIELD,
                                  4000, SEGMENTATION_WINDOW,    SEGMENTATION_WINDOW + 1};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        assert_near(analyse(1, lengths[i], 50000).seconds, (double)lengths[i] / ASR_SAMPLE_RATE,
                    0.07);
}

TEST(neither_threads_nor_the_way_that_audio_arrives_change_a_bit)
{
    enum { SECONDS = 100, COUNT = SECONDS * ASR_SAMPLE_RATE };
    Analysed streamed = analyse(1, COUNT, 7001), whole = analyse(2, COUNT, COUNT);
    assert_int_equal(streamed.digest, whole.digest);
    assert_near(streamed.seconds, SECONDS, 0.07);
    assert_true(streamed.most_held < 45 * sizeof(float) * ASR_SAMPLE_RATE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_are_joined_with_their_overlap_and_cut_at_pauses),
        cmocka_unit_test(all_of_a_recording_is_heard_whatever_its_length),
        cmocka_unit_test(neither_threads_nor_the_way_that_audio_arrives_change_a_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
