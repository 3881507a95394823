#include "tests/support/numbers.h"

#include "kernels/scalar/log_add.h"
#include "search/phrases.h"

enum { VOCABULARY = 6, WIDTH = 8 };

static const int32_t source[] = {2, 7, 2, 5};

static void mix(uint64_t key, Copyable items, float *logits, float *shares, float *mixed)
{
    for (int v = 0; v < VOCABULARY; v++) logits[v] = 3 * random_value(key, v);
    for (int i = 0; i <= items.count; i++) shares[i] = 3 * random_value(key, WIDTH + i);
    pointer_share(shares, items);
    pointer_mix(logits, VOCABULARY, shares, items, mixed, WIDTH);
}

TEST(the_mixture_sums_to_one_and_the_loss_is_its_logarithm)
{
    for (uint64_t key = 0; key < 20; key++) {
        Copyable items = {source, .count = COUNT_OF(source)};
        float logits[VOCABULARY], shares[COUNT_OF(source) + 1], mixed[WIDTH];
        mix(key, items, logits, shares, mixed);
        assert_near(log_total(mixed, WIDTH), 0, 1e-5);
        assert_near(expf(mixed[7]), shares[1], 1e-6);
        assert_true(mixed[6] == -INFINITY);
        int32_t target = (int32_t[]){0, 2, 7}[key % 3];
        assert_near(pointer_loss(logits, VOCABULARY, shares, items, target), -mixed[target], 1e-5);
    }
}

TEST(nothing_to_copy_leaves_the_model_as_it_is)
{
    float logits[VOCABULARY], share = 0, mixed[WIDTH];
    mix(1, (Copyable){0}, logits, &share, mixed);
    for (int v = 0; v < VOCABULARY; v++)
        assert_near(mixed[v], logits[v] - log_total(logits, VOCABULARY), 1e-5);
}

TEST(a_list_offers_what_continues_a_phrase_and_after_a_whole_one_what_begins_another)
{
    Phrase phrases[] = {{(int32_t[]){1, 2}, 2}, {(int32_t[]){1, 2, 3}, 3}, {(int32_t[]){3, 4}, 2}};
    PhraseTree tree;
    Error error;
    assert_ok(phrase_tree_build(&tree, phrases, COUNT_OF(phrases), &error), error);
    static const struct {
        int32_t offered[2], next;
        int count;
    } steps[] = {{{1, 3}, 1, 2}, {{2}, 2, 1}, {{3, 1}, 3, 2}};
    for (int i = 0, node = 0; i < 3; phrase_tree_step(&tree, &node, steps[i++].next)) {
        Copyable items = copyable_in_phrases(&tree, node, (int32_t[VOCABULARY]){0});
        assert_int_equal(items.count, steps[i].count);
        assert_int_equal(items.depth, i);
        assert_memory_equal(items.tokens, steps[i].offered, items.count * sizeof(int32_t));
    }
    phrase_tree_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mixture_sums_to_one_and_the_loss_is_its_logarithm),
        cmocka_unit_test(nothing_to_copy_leaves_the_model_as_it_is),
        cmocka_unit_test(
            a_list_offers_what_continues_a_phrase_and_after_a_whole_one_what_begins_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
