#include "tests/support/numbers.h"

#include "search/refinement.h"

enum { MASK = 0, LENGTH = 12 };

/* Fills a cell with the number of the pass, less surely the later the cell or the earlier the pass.
 */
typedef struct {
    int passes, masks[LENGTH];
    float gain;
} Log;

static bool fill(void *user, Draft *drafts, int count)
{
    Log *log = user;
    for (Draft *draft = drafts; draft < drafts + count; draft++) {
        for (int i = 0; i < draft->length; i++) {
            if (draft->cells[i].token != MASK) continue;
            draft->cells[i] =
                (Candidate){log->passes + 1, log->gain * (float)log->passes - (float)i};
            log->masks[log->passes]++;
        }
    }
    log->passes++;
    return true;
}

static Log run(Draft *draft, int passes, bool reconsiders)
{
    Log log = {.gain = 100};
    assert_true(refine(&(Refinement){MASK, passes, reconsiders, fill, &log}, draft, 1));
    for (int i = 0; i < draft->length; i++) assert_int_not_equal(draft->cells[i].token, MASK);
    return log;
}

TEST(mask_predict_masks_fewer_each_time_and_may_return_to_a_token)
{
    Draft draft = {.length = LENGTH};
    Log log = run(&draft, 4, true);
    assert_memory_equal(log.masks, ((int[]){12, 9, 6, 3, 0}), 5 * sizeof(int));
    assert_int_equal(draft.cells[0].token, 3);
}

TEST(easiest_first_leaves_settled_tokens_alone)
{
    Draft draft = {.length = 5, .cells = {[1] = {7, -1000}}};
    assert_int_equal(run(&draft, 10, false).passes, 4);
    for (int i = 0; i < 5; i++) assert_int_equal(draft.cells[i].token, ((int[]){1, 7, 2, 3, 4})[i]);
}

TEST(a_draft_with_no_masks_takes_no_pass)
{
    assert_int_equal(run(&(Draft){.length = 0}, 10, true).passes, 0);
    assert_int_equal(run(&(Draft){1, {{7, -1}}}, 10, false).passes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mask_predict_masks_fewer_each_time_and_may_return_to_a_token),
        cmocka_unit_test(easiest_first_leaves_settled_tokens_alone),
        cmocka_unit_test(a_draft_with_no_masks_takes_no_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
