/* Probes with whisper-tiny, on real speech from pocketsphinx-testdata. */
#include "frontend/audio/audio.h"
#include "tests/api/transcripts.h"
#include "transcribe/review/gaps.h"
#include "transcribe/review/rejected.h"
#include "transcribe/scheduler/scheduler.h"
#include "transcribe/segments/segments.h"

#define SPEECH "/usr/share/pocketsphinx/test/data/"
#define SENTENCE SPEECH "librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
#define SAID " He was not an ill disposed young man."
#define NEEDS_MODEL()                                                                              \
    if (!model) SKIP("whisper-tiny is not cached, and there is no network")

static asr_model *model;
static asr_recognizer *recognizer;
static Prober *prober;
static Settings settings;
static Window english;

static int set_up(void **state)
{
    (void)state;
    use_scratch_cache();
    asr_error error;
    asr_status status = asr_model_open(options_of("model=tiny"), NULL, NULL, &model, &error);
    if (status == ASR_ERROR_NETWORK) return 0;
    assert_done(status, error);
    recognizer = create_recognizer(model, "");
    prober = &recognizer->runners[0]->prober;
    settings = *options_of("beam=1 no-vad=false");
    settings.guarded = true;
    english = (Window){&settings, .language = model_find_language(prober->model, "en", &error)};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    return 0;
}

/* All are marked as speech. They last until the next call. */
static MelFrames frames_of(const char *path)
{
    static float samples[10 * ASR_SAMPLE_RATE];
    static FrameMark marks[10 * MEL_FRAMES_PER_SECOND];
    static Buffer values;
    Error error;
    size_t count = 0;
    AudioReader *reader = audio_open(path, &error);
    LogMel *mel = log_mel_create(prober->model->mel, &error);
    assert_ok(mel && reader && audio_read(reader, samples, COUNT_OF(samples), &count, &error),
              error);
    buffer_truncate(&values, 0);
    log_mel_push(mel, samples, count, &values);
    log_mel_finish(mel, &values);
    log_mel_free(mel);
    audio_close(reader);
    for (size_t t = 0; t < COUNT_OF(marks); t++) marks[t] = (FrameMark){(int64_t)t, true, 1};
    return (MelFrames){(const float *)values.data, (int)(count / MEL_HOP), prober->model->mel.bins,
                       marks};
}

static Alignment text_of(const char *text)
{
    Error error;
    Buffer tokens = {0};
    assert_ok(tokenizer_encode(prober->model->tokenizer, text, &tokens, &error), error);
    Alignment made = {.count = (int)(tokens.size / sizeof(int32_t))};
    memcpy(made.tokens, tokens.data, tokens.size);
    buffer_free(&tokens);
    return made;
}

static const char *generated(const char *name, const char *source)
{
    assert_int_equal(run_shell("ffmpeg -v error -y -f lavfi -i '%s' -t 4 %s", source, name).status,
                     0);
    return scratch_path(name);
}

TEST(what_was_said_has_evidence_and_a_usual_hallucination_has_none)
{
    NEEDS_MODEL();
    Slot *slot = probe_start(prober, &english, frames_of(SENTENCE));
    Alignment said = text_of(SAID), invented = text_of(" Thank you for watching.");
    assert_true(probe_evidence(prober, slot, said.tokens, said.count, 0) > 15);
    assert_true(probe_evidence(prober, slot, invented.tokens, invented.count, 0) < 0);
}

TEST(rejected_sound_is_speech_only_if_it_has_words)
{
    NEEDS_MODEL();
    static const char *const noises[] = {"anoisesrc=c=brown:seed=1,tremolo=f=3:d=1",
                                         "sine=f=440:b=2"};
    bool spoken[10 * MEL_FRAMES_PER_SECOND] = {0};
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        assert_int_equal(
            rejected_judge(prober, &english, frames_of(generated("noise.wav", noises[i])), spoken),
            SOUND_OTHER);
    assert_null(memchr(spoken, true, sizeof spoken));
    assert_int_equal(rejected_judge(prober, &english, frames_of(SENTENCE), spoken), SOUND_SPEECH);
    assert_true(spoken[50] && spoken[150] && spoken[250]);
}

TEST(a_gap_is_filled_with_what_the_text_lacks_and_not_with_what_it_has)
{
    NEEDS_MODEL();
    Error error;
    static Slot slot;
    Window window = english;
    window.mel = frames_of(SENTENCE);
    window.peak = log_mel_peak(window.mel.values, (size_t)window.mel.count * window.mel.bins);
    assert_ok(slot_init(&slot, prober->model, prober->context->device, &error) &&
                  slot_start(&slot, prober->context, &window, (Attempt){.padding = PADDING_SAMPLED},
                             &error),
              error);
    FrameRange ending = {208, window.mel.count};
    Alignment text = text_of(" He was not an ill disposed");
    assert_int_equal(gap_fill(prober, &slot, (Gap){text.count, ending}, &text), GAP_FILLED);
    char *filled = text_of_tokens(prober->model, text.tokens, text.count, &error);
    assert_non_null(strcasestr(filled, "disposed young man"));
    free(filled);
    text = text_of(SAID);
    assert_int_equal(gap_fill(prober, &slot, (Gap){text.count, ending}, &text), GAP_EMPTY);
    slot_free(&slot);
}

TEST(a_word_that_is_said_five_times_is_written)
{
    NEEDS_MODEL();
    assert_int_equal(
        run_shell("espeak-ng -s 130 -w word.wav okay && ffmpeg -v error -y -stream_loop "
                  "4 -i word.wav five.wav")
            .status,
        0);
    Delivered transcript =
        transcribe(recognizer, "no-vad=false language=en", scratch_path("five.wav"));
    int count = 0;
    for (const char *at = transcript.text; (at = strcasestr(at, "okay")); at++) count++;
    assert_in_range(count, 4, 6);
}

TEST(the_language_follows_the_recording_there_and_back)
{
    NEEDS_MODEL();
    Run run =
        run_shell("espeak-ng -v de -s 140 -w de.wav 'Guten Morgen, ich möchte heute mit dem Zug "
                  "nach Berlin fahren und dort meine Schwester besuchen.' && "
                  "ffmpeg -v error -y -i " SPEECH
                  "librivox/sense_and_sensibility_01_austen_64kb-0870.wav -i de.wav -i " SPEECH
                  "librivox/sense_and_sensibility_01_austen_64kb-0890.wav -filter_complex "
                  "concat=n=3:v=0:a=1 three.wav");
    assert_int_equal(run.status, 0);
    Delivered transcript = transcribe(recognizer, "no-vad=false beam=1", scratch_path("three.wav"));
    assert_contains(transcript.text, "leisure");
    assert_contains(transcript.text, "heute mit dem Zug");
    assert_contains(transcript.text, "selfish");
    assert_string_equal(transcript.language, "en");
    assert_string_equal(transcript.last_language, "en");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_said_has_evidence_and_a_usual_hallucination_has_none),
        cmocka_unit_test(rejected_sound_is_speech_only_if_it_has_words),
        cmocka_unit_test(a_gap_is_filled_with_what_the_text_lacks_and_not_with_what_it_has),
        cmocka_unit_test(a_word_that_is_said_five_times_is_written),
        cmocka_unit_test(the_language_follows_the_recording_there_and_back),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
