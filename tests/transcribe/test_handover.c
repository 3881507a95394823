/* Which model gets a span, by what a small Whisper has heard in it. */
#include "tests/cli/command_test.h"

#include "tests/support/parakeets.h"
#include "transcribe/language/handover.h"

static const ModelLanguage english = {.code = "en"}, german = {.code = "de"},
                           turkish = {.code = "tr"}, javanese = {.code = "jw"};
static ModelSet *models;

static int open_models(void **state)
{
    (void)state;
    const char *folder = copy_parakeet(PARAKEET_TDT);
    SUCCEED("sed -i '0,/{/s||{\"languages\": [\"de\", \"en\"], |' %s/config.json", folder);
    Error error;
    models = model_set_open(folder, (ModelPrecision){0}, (Reporter){0}, &error);
    assert_ok(models, error);
    return 0;
}

static int close_models(void **state)
{
    (void)state;
    model_set_free(models);
    return 0;
}

static AudioSpan choose(LanguageScores scores, const ModelLanguage *before, bool may_be_noise)
{
    static float values[1];
    AudioSpan span = {.frames = 500, .language = scores.languages[0], .mel = values};
    span.opinion = may_be_noise ? OPINION_NOISE : OPINION_SPEECH;
    handover_choose(&span, models, &scores, before);
    return span;
}

TEST(a_sure_language_needs_no_trial)
{
    LanguageScores own = {{&german, &english, &turkish}, {0.6f, 0.35f, 0.05f}};
    LanguageScores other = {{&turkish, &english}, {0.95f, 0.05f}};
    assert_int_equal(choose(own, NULL, false).handover, HANDOVER_MAIN);
    assert_int_equal(choose(other, NULL, false).handover, HANDOVER_OTHER);
    assert_int_equal(choose(other, &english, false).handover, HANDOVER_OTHER);
}

TEST(a_doubtful_one_is_tried_in_the_likeliest_that_the_main_model_has)
{
    LanguageScores scores = {{&turkish, &german, &english}, {0.7f, 0.2f, 0.1f}};
    AudioSpan span = choose(scores, NULL, false);
    assert_int_equal(span.handover, HANDOVER_TRIAL);
    assert_ptr_equal(span.main_language, &german);
    assert_int_equal(choose(scores, &turkish, false).handover, HANDOVER_OTHER);
}

TEST(noise_is_tried_first_and_needs_no_other_model_if_it_has_no_words)
{
    LanguageScores scores = {{&javanese, &english}, {0.9f, 0.02f}};
    static const Alignment nothing;
    MelFrames mel = {.count = 100};
    AudioSpan noise = choose(scores, NULL, true);
    assert_int_equal(noise.handover, HANDOVER_TRIAL);
    assert_true(handover_trial_passed(&noise, &nothing, mel));
    assert_false(handover_trial_passed(&noise, &nothing, (MelFrames){.count = 500}));
    AudioSpan speech = choose(scores, NULL, false);
    assert_int_equal(speech.handover, HANDOVER_OTHER);
    assert_false(handover_trial_passed(&speech, &nothing, mel));
}

TEST(a_larger_whisper_overrules_a_language_only_if_it_is_sure)
{
    static Slot slot;
    slot.model = random_whisper(false);
    const ModelLanguage *heard = model_find_language(slot.model, "tr", &(Error){0});
    const ModelLanguage *own = slot.window.language =
        model_find_language(slot.model, "en", &(Error){0});
    const AudioSpan span = {.language = &turkish};
    slot.languages[0] = (LanguageScores){{own, heard}, {0.9f, 0.05f}};
    assert_ptr_equal(handover_settle_language(&slot, &span), own);
    slot.languages[0] = (LanguageScores){{own, heard}, {0.7f, 0.2f}};
    assert_ptr_equal(handover_settle_language(&slot, &span), heard);
    slot.languages[0] = (LanguageScores){{own, heard}, {0.3f, 0.05f}};
    assert_ptr_equal(handover_settle_language(&slot, &span), heard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sure_language_needs_no_trial),
        cmocka_unit_test(a_doubtful_one_is_tried_in_the_likeliest_that_the_main_model_has),
        cmocka_unit_test(noise_is_tried_first_and_needs_no_other_model_if_it_has_no_words),
        cmocka_unit_test(a_larger_whisper_overrules_a_language_only_if_it_is_sure),
    };
    return cmocka_run_group_tests(tests, open_models, close_models);
}
