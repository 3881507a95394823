/* The review of placed tokens, with a decoder that follows a script. */
#include "decode/decoder.h"
#include "models/registry/registry.h"
#include "tests/support/models.h"
#include "tests/support/parakeets.h"
#include "transcribe/review/placed.h"
#include "transcribe/review/review.h"

enum { FRAMES = 1600, WORD_FRAMES = 32, WORDS = FRAMES / WORD_FRAMES, STRIDE = 8 };

/* The recording has a word every WORD_FRAMES. Those that are shy are written only in a window
 * shorter than `brave_below`. */
static struct {
    int first_shy, end_shy, brave_below;
    float shy_probability;
} script;
static int32_t words[WORDS];
static int decodings;

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    (void)context, (void)encoding;
    MelFrames mel = slot->window.mel;
    Hypothesis *text = &slot->result.hypotheses[0];
    text->length = 0;
    for (int t = 0; t < mel.count; t++) {
        int word = (int)mel.marks[t].source / WORD_FRAMES;
        bool shy = word >= script.first_shy && word < script.end_shy;
        if (mel.marks[t].source % WORD_FRAMES != STRIDE || (shy && mel.count >= script.brave_below))
            continue;
        slot->emissions.frames[text->length] = t / STRIDE;
        slot->emissions.probabilities[text->length] = shy ? script.shy_probability : 0.99f;
        text->tokens[text->length++] = words[word];
    }
    slot->result.count = 1;
    decodings++;
    return true;
}

static const Decoder scripted = {"", .begin = begin, .time_tokens = align_by_emissions};

static Model parakeet;
static const Model *const model = &parakeet;
static int32_t characters; /* the token of the character 0, which the others follow */

static int choose_words(void **state)
{
    (void)state;
    Error error;
    assert_ok(model_open(&parakeet, RANDOM_PARAKEET_TDT, false, (Progress){0}, &error), error);
    for (int i = 0; i < WORDS; i++)
        words[i] =
            tokenizer_add(parakeet.own_tokenizer,
                          (char[]){' ', (char)('a' + i / 10), (char)('m' + i % 10), 0}, &error);
    characters = tokenizer_size(model->tokenizer);
    for (int i = 0; i < 128; i++)
        tokenizer_add(parakeet.own_tokenizer, (char[]){(char)i, 0}, &error);
    return 0;
}

static Verdict verdict;

static void review(int attention)
{
    static FrameMark marks[FRAMES];
    for (int t = 0; t < FRAMES; t++)
        marks[t] = (FrameMark){t, t % WORD_FRAMES < WORD_FRAMES - 4, 0.99f};
    float *values = calloc(FRAMES, model->mel.bins * sizeof *values);
    Settings settings = *options_of("no-vad=false");
    settings.decoder = &scripted;
    settings.attention = attention;
    Context context = context_open(1, false);
    Prober prober = {model, .context = &context};
    Slot *slot = calloc(1, sizeof *slot);
    Error error;
    Window window = {&settings, .mel = {values, FRAMES, model->mel.bins, marks}};
    decodings = 0;
    assert_ok(slot_init(slot, model, context.device, &error) &&
                  slot_start(slot, &context, &window, (Attempt){0}, &error) &&
                  review_window(&(Review){slot, .prober = &prober}, &verdict, &error),
              error);
    slot_free(slot);
    free(slot);
    free(values);
    prober_free(&prober);
    context_close(&context);
}

static void assert_every_word(void)
{
    assert_int_equal(verdict.alignment.count, WORDS);
    assert_int_equal(verdict.left_out_count, 0);
    for (int i = 0; i < WORDS; i++) {
        assert_int_equal(verdict.alignment.tokens[i], words[i]);
        assert_in_range(verdict.alignment.frames[i], i * WORD_FRAMES, i * WORD_FRAMES + STRIDE);
    }
}

TEST(a_whole_text_costs_nothing_more)
{
    script.end_shy = 0;
    review(GUARD_AUTO);
    assert_every_word();
    assert_int_equal(decodings, 1);
}

TEST(dropped_speech_comes_back_in_its_place)
{
    const int stretches[][3] = {
        {0, 10, FRAMES}, {20, 30, FRAMES}, {40, WORDS, FRAMES}, {0, WORDS, 1100}, {10, 30, 480}};
    for (size_t i = 0; i < COUNT_OF(stretches); i++) {
        script.first_shy = stretches[i][0];
        script.end_shy = stretches[i][1];
        script.brave_below = stretches[i][2];
        script.shy_probability = 0.9f;
        review(GUARD_AUTO);
        assert_every_word();
        review(GUARD_FREE);
        assert_int_equal(verdict.alignment.count, WORDS - (script.end_shy - script.first_shy));
    }
}

TEST(a_guess_is_not_put_in_and_its_time_is_reported)
{
    script.first_shy = 20;
    script.end_shy = 28;
    script.brave_below = FRAMES;
    script.shy_probability = 0.55f;
    review(GUARD_AUTO);
    assert_int_equal(verdict.alignment.count, WORDS - 8);
    assert_int_equal(verdict.left_out_count, 1);
    assert_near(verdict.left_out[0].begin, 20 * WORD_FRAMES, WORD_FRAMES);
    assert_near(verdict.left_out[0].end, 28 * WORD_FRAMES, WORD_FRAMES);
}

/* A character stands for a token. */
static const char *without_loops(const char *tokens, int frames_each)
{
    static char left[64];
    Alignment *text = &verdict.alignment;
    text->count = (int)strlen(tokens);
    for (int i = 0; i <= text->count; i++) {
        text->tokens[i] = characters + tokens[i];
        text->frames[i] = i * frames_each;
    }
    placed_drop_loops(model, text);
    for (int i = 0; i < text->count; i++) left[i] = (char)(text->tokens[i] - characters);
    left[text->count] = '\0';
    return left;
}

TEST(a_loop_is_cut_and_what_was_really_repeated_stays)
{
    assert_string_equal(without_loops("xaaaaaaaaaaaaaaaaaaaay", 1), "xay");
    assert_string_equal(without_loops("xabcabcabcabcabcy", 3), "xabcy");
    assert_string_equal(without_loops("xaaaaaaaaaaaaaaaaaaaay", 24), "xaaaaaaaaaaaaaaaaaaaay");
    assert_string_equal(without_loops("1000000000y", 0), "1000000000y");
    assert_string_equal(without_loops("1,000,000,000,000y", 2), "1,000,000,000,000y");
}

TEST(a_short_text_is_dropped_only_if_both_the_detector_and_the_model_doubt_it)
{
    const struct {
        int frames;
        float chance, probability;
        int words;
        SoundOpinion opinion;
        bool stays;
    } cases[] = {
        {40, 0.9f, 0.3f, 1, OPINION_NONE, true},    {40, 0.6f, 0.8f, 1, OPINION_NONE, true},
        {40, 0.6f, 0.3f, 1, OPINION_NONE, false},   {160, 0.6f, 0.8f, 1, OPINION_NONE, false},
        {160, 0.6f, 0.93f, 1, OPINION_NONE, true},  {160, 0.6f, 0.7f, 3, OPINION_NONE, true},
        {160, 0.6f, 0.3f, 1, OPINION_SPEECH, true}, {40, 0.9f, 0.8f, 1, OPINION_NOISE, false},
        {40, 0.9f, 0.93f, 1, OPINION_NOISE, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FrameMark marks[160];
        for (int t = 0; t < cases[i].frames; t++) marks[t] = (FrameMark){t, true, cases[i].chance};
        float p = cases[i].probability;
        verdict.alignment =
            (Alignment){cases[i].words, {1, 2, 3}, {p, p, p}, .lengths = {30, 30, 30}};
        assert_int_equal(placed_is_credible(&verdict.alignment,
                                            (MelFrames){.count = cases[i].frames, .marks = marks},
                                            cases[i].opinion),
                         cases[i].stays);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_text_costs_nothing_more),
        cmocka_unit_test(dropped_speech_comes_back_in_its_place),
        cmocka_unit_test(a_guess_is_not_put_in_and_its_time_is_reported),
        cmocka_unit_test(a_loop_is_cut_and_what_was_really_repeated_stays),
        cmocka_unit_test(a_short_text_is_dropped_only_if_both_the_detector_and_the_model_doubt_it),
    };
    return cmocka_run_group_tests(tests, choose_words, NULL);
}
