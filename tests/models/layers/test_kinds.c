#include "models/layers/transformer.h"
#include "tests/support/testing.h"

static const TransformerConfig sound = {.mel_bins = 8,
                                        .width = 8,
                                        .vocabulary = 8,
                                        .encoder = {1, 2, 8, .positions = 8},
                                        .decoder = {1, 2, 8, .positions = 8}};

static void assert_refused(TransformerConfig config, const char *message)
{
    Error error;
    Transformer network;
    assert_false(transformer_init(&network, &config, &error));
    assert_string_equal(error.message, message);
    transformer_free(&network);
}

#define ASSERT_REFUSED(field, value, message)                                                      \
    do {                                                                                           \
        TransformerConfig config = sound;                                                          \
        config.field = value;                                                                      \
        assert_refused(config, message);                                                           \
    } while (0)

TEST(an_unknown_kind_of_layer_is_an_error)
{
    Error error;
    Transformer network;
    assert_ok(transformer_init(&network, &sound, &error), error);
    transformer_free(&network);
    ASSERT_REFUSED(encoder.position_kind, 30, "kind 30 of encoder positions is unknown");
    ASSERT_REFUSED(decoder.position_kind, 30, "kind 30 of decoder positions is unknown");
    ASSERT_REFUSED(stem, 30, "kind 30 of stem is unknown");
    ASSERT_REFUSED(norm, -1, "kind -1 of norm is unknown");
    ASSERT_REFUSED(cross.kind, 30, "kind 30 of cross-attention is unknown");
    ASSERT_REFUSED(source, 30, "kind 30 of source is unknown");
    ASSERT_REFUSED(views, 30, "kind 30 of views is unknown");
    ASSERT_REFUSED(head, 30, "kind 30 of head is unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_kind_of_layer_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
