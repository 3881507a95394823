/* The search against a scripted model, whose logits are a hash of the frame and the text so far. */
#include "search/frame_search.h"

#include "tests/support/numbers.h"

enum { VOCABULARY = 6, BLANK = 5, FRAMES = 30 };

typedef struct {
    uint64_t key;
    bool ctc;
    const float (*rows)[VOCABULARY]; /* in place of the hash, if not NULL */
} ScriptedModel;

static float fed(float state, int32_t token)
{
    return (float)(random_mix((uint64_t)state, (uint64_t)token) % 1000003);
}

static FrameAnswer ask(const ScriptedModel *model, int frame, float state, float *logits)
{
    uint64_t key = random_mix(random_mix(model->key, frame), model->ctc ? 0 : (uint64_t)state);
    FrameAnswer answer = {.logits = logits,
                          .duration = model->ctc || model->rows ? 1 : random_below(key, 99, 3)};
    double total = 0;
    for (int32_t i = 0; i < VOCABULARY; i++) {
        logits[i] = model->rows ? model->rows[frame][i] : 3 * random_value(key, i);
        total += exp((double)logits[i]);
        if (logits[i] > logits[answer.best.token]) answer.best.token = i;
    }
    answer.best.logprob = logits[answer.best.token] - (float)log(total);
    return answer;
}

static Hypothesis found;
static Emissions emissions;

static void run(const ScriptedModel *model, int frames, const PhraseTree *phrases, double bonus)
{
    FrameSearch search = {0};
    assert_true(frame_search_start(
        &search, &(FrameSearchSettings){frames, BLANK, model->ctc, 3, 1, phrases, bonus}));
    for (int due = 0; (due = frame_search_due(&search));) {
        FrameAnswer answers[MAX_FRAME_PATHS];
        float logits[MAX_FRAME_PATHS][VOCABULARY];
        for (int i = 0; i < due; i++) {
            FramePath *path = &search.paths[i];
            if (path->unfed) *path->state = fed(*path->state, path->symbol);
            path->unfed = false;
            answers[i] = ask(model, path->frame, *path->state, logits[i]);
        }
        assert_true(frame_search_advance(&search, answers));
    }
    frame_search_finish(&search, &found, &emissions);
    frame_search_free(&search);
}

TEST(without_phrases_it_is_the_plain_greedy_loop)
{
    for (uint64_t key = 0; key < 200; key++) {
        ScriptedModel model = {key, .ctc = key % 2};
        run(&model, FRAMES, NULL, 0);
        float history = fed(0, BLANK), logits[VOCABULARY];
        int length = 0, stalled = 0;
        double logprob = 0;
        for (int frame = 0, last = BLANK; frame < FRAMES;) {
            FrameAnswer answer = ask(&model, frame, history, logits);
            int32_t token = answer.best.token;
            logprob += answer.best.logprob;
            if (token != BLANK && !(model.ctc && token == last)) {
                assert_int_equal(found.tokens[length], token);
                assert_int_equal(emissions.frames[length++], frame);
                history = fed(history, token);
            }
            last = token;
            stalled = answer.duration || token == BLANK || stalled == 2 ? 0 : stalled + 1;
            if (!stalled) frame += MAX(answer.duration, 1);
        }
        assert_int_equal(found.length, length);
        assert_near(found.logprob, logprob, 1e-4);
    }
}

static PhraseTree tree_of_1_2_3(void)
{
    Error error;
    PhraseTree tree;
    assert_ok(phrase_tree_build(&tree, &(Phrase){(const int32_t[]){1, 2, 3}, 3}, 1, &error), error);
    return tree;
}

TEST(every_branch_keeps_the_state_of_its_own_text)
{
    PhraseTree tree = tree_of_1_2_3();
    int changed = 0;
    for (uint64_t key = 0; key < 200; key++) {
        ScriptedModel model = {.key = key};
        run(&model, FRAMES, NULL, 0);
        double plain = found.logprob;
        run(&model, FRAMES, &tree, 2);
        changed += found.logprob != plain;
        float history = fed(0, BLANK), logits[VOCABULARY];
        for (int i = 0; i < found.length; i++) {
            FrameAnswer answer = ask(&model, emissions.frames[i], history, logits);
            assert_near(
                emissions.probabilities[i],
                expf(answer.best.logprob + logits[found.tokens[i]] - logits[answer.best.token]),
                1e-5);
            history = fed(history, found.tokens[i]);
        }
    }
    assert_in_range(changed, 100, 200);
    phrase_tree_free(&tree);
}

static const char *text_of(const float (*rows)[VOCABULARY], int frames, bool ctc)
{
    static char text[FRAMES];
    PhraseTree tree = tree_of_1_2_3();
    run(&(ScriptedModel){.ctc = ctc, .rows = rows}, frames, &tree, 1.5);
    for (int i = 0; i < found.length; i++) text[i] = (char)('0' + found.tokens[i]);
    text[found.length] = '\0';
    phrase_tree_free(&tree);
    return text;
}

TEST(a_phrase_wins_only_if_it_is_finished_and_never_fills_a_silence)
{
    static const float near_miss[][VOCABULARY] = {{9, 7}, {[2] = 9}, {[3] = 9}, {[BLANK] = 9}};
    static const float abandoned[][VOCABULARY] = {{9, 8}, {[2] = 9}, {[4] = 19}, {[BLANK] = 9}};
    static const float cut_short[][VOCABULARY] = {{9, 8}, {[2] = 9}};
    static const float silent[][VOCABULARY] = {
        {[1] = 8.9f, [BLANK] = 9}, {[2] = 8.9f, [BLANK] = 9}, {[3] = 8.9f, [BLANK] = 9}};
    for (int ctc = 0; ctc < 2; ctc++) {
        assert_string_equal(text_of(near_miss, 4, ctc), "123");
        assert_string_equal(text_of(abandoned, 4, ctc), "024");
        assert_string_equal(text_of(cut_short, 2, ctc), "02");
        assert_string_equal(text_of(silent, 3, ctc), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_phrases_it_is_the_plain_greedy_loop),
        cmocka_unit_test(every_branch_keeps_the_state_of_its_own_text),
        cmocka_unit_test(a_phrase_wins_only_if_it_is_finished_and_never_fills_a_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
