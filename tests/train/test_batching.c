/* For each option, a batch's losses and gradients are the sums of its utterances'. */
#include "tests/support/cases.h"

static Examples utterance_of(const Examples *batch, int index, int *frames, int *tokens)
{
    frames[1] = batch->frame_offsets[index + 1] - batch->frame_offsets[index];
    tokens[1] = batch->token_offsets[index + 1] - batch->token_offsets[index];
    return (Examples){1,
                      batch->bins,
                      batch->mel + batch->frame_offsets[index] * batch->bins,
                      frames,
                      batch->tokens + batch->token_offsets[index],
                      tokens,
                      .places = batch->places + batch->token_offsets[index]};
}

static void a_batch_equals_its_utterances(void **state)
{
    const Case *item = *state;
    Objective objective = item->config.objective;
    /* These follow a row's place in its batch. */
    objective.dropout = objective.sampling = objective.stop_noise = 0;
    Trainer together, apart;
    case_start(item, 1, &together);
    case_start(item, 1, &apart);
    Examples batch = case_batch(item, 0);
    Losses whole = accumulate(&together, &objective, &batch, 0), sum = {0};
    for (int s = 0; s < batch.count; s++) {
        Error error;
        Examples one = utterance_of(&batch, s, (int[2]){0}, (int[2]){0});
        assert_ok(objective_accumulate(&apart, &objective, &one, 0, &sum, &error), error);
    }
    assert_near(sum.total, whole.total, 1e-5 * whole.total);
    assert_near(sum.parts[LOSS_GUIDE], whole.parts[LOSS_GUIDE], 1e-5 * whole.parts[LOSS_GUIDE]);
    assert_int_equal(sum.targets, whole.targets);
    assert_int_equal(sum.correct, whole.correct);
    assert_int_equal(sum.skipped, whole.skipped);
    assert_near(relative_error(apart.gradients, together.gradients, apart.count), 0, 1e-5);
    synthetic_batch_free(&batch);
    trainer_free(&together);
    trainer_free(&apart);
}

int main(void)
{
    return run_on_every_case(a_batch_equals_its_utterances);
}
