#include "models/native/config.h"
#include "tests/support/tones.h"

static NativeConfig read_fixture(void)
{
    Error error;
    NativeConfig config;
    assert_ok(native_config_read(TONE_MODEL, &config, &error), error);
    return config;
}

TEST(version_1_reads_as_it_was_written)
{
    NativeConfig config = read_fixture();
    const TransformerConfig *network = &config.network;
    assert_int_equal(network->stem, STEM_2D);
    assert_int_equal(transformer_stride(network), 4);
    assert_int_equal(network->encoder.position_kind, POSITIONS_SINUSOIDAL);
    assert_int_equal(network->decoder.layers, 2);
    assert_true(network->ctc && config.ctc_weight == 0.4 && config.longest_seconds == 3);
    assert_string_equal(config.language, "x-tones");
    free(config.language);
}

TEST(every_field_survives_writing)
{
    static const NativeConfig config = {{41,
                                         48,
                                         77,
                                         {3, 4, 50, 60, POSITIONS_ROTARY, 11},
                                         {5, 6, 70, 80, POSITIONS_SINUSOIDAL, 12},
                                         .tied_output = true,
                                         STEM_2D,
                                         2,
                                         7,
                                         NORM_POST,
                                         9,
                                         true,
                                         true,
                                         {ATTENTION_LOOKBACK, 4, 13, 2, 14, 15}},
                                        .ctc_weight = 0.35,
                                        .longest_seconds = 12.34};
    Error error;
    NativeConfig read;
    assert_ok(native_config_write(&config, scratch_path("."), &error), error);
    assert_ok(native_config_read(scratch_path("."), &read, &error), error);
    assert_memory_equal(&read.network, &config.network, offsetof(TransformerConfig, tied_output));
    assert_memory_equal(&read.network.cross, &config.network.cross, sizeof(CrossConfig));
    const TransformerConfig *network = &read.network;
    assert_true(network->tied_output && network->stem == STEM_2D && network->extra_halvings == 2);
    assert_true(network->stem_channels == 7 && network->norm == NORM_POST);
    assert_true(network->convolution_taps == 9 && network->scaled_inputs && network->ctc);
    assert_true(read.ctc_weight == 0.35 && read.longest_seconds == 12.34 && !read.language);
}

TEST(impossible_configs_are_refused_by_key)
{
    static const char *const cases[][2] = {
        {"{\"format_version\":2,\"width\":null}", "format_version is 2"},
        {"{\"format_version\":\"1\"}", "format_version must be"},
        {"{\"model_type\":\"whisper\"}", "model_type is whisper"},
        {"{\"width\":null}", "width must be a whole number"},
        {"{\"width\":24.5}", "width must be a whole number"},
        {"{\"encoder_layers\":4294967297}", "encoder_layers must be"},
        {"{\"decoder_heads\":5}", "decoder_heads (5) must divide"},
        {"{\"decoder_heads\":8,\"decoder_position_kind\":\"rotary\"}", "for rotary"},
        {"{\"width\":3,\"encoder_heads\":1,\"decoder_heads\":1}", "for sinusoidal"},
        {"{\"stem\":\"3d\"}", "stem must be 1d or 2d"},
        {"{\"stem\":\"separable\",\"stem_channels\":0}", "stem_channels must be"},
        {"{\"decoder_position_kind\":\"relative\"}", "decoder_position_kind must be"},
        {"{\"encoder_position_kind\":\"relative\",\"convolution_taps\":0}",
         "need convolution_taps"},
        {"{\"encoder_position_kind\":\"relative\",\"width\":3,\"encoder_heads\":1}",
         "for relative"},
        {"{\"stem_channels\":0}", "stem_channels must be"},
        {"{\"convolution_taps\":4}", "convolution_taps must be odd"},
        {"{\"attention\":\"soft\"}", "attention must be ordinary or location or hard or chunk or"},
        {"{\"attention\":\"hard\"}", "stop_heads (0) must divide"},
        {"{\"attention\":\"chunk\",\"stop_heads\":1}", "chunk_width must be"},
        {"{\"attention\":\"location\"}", "location_taps must be odd"},
        {"{\"text_only_layers\":2}", "or nothing listens"},
        {"{\"ctc\":1}", "ctc must be true or false"},
        {"{\"ctc_weight\":1.5}", "ctc_weight must be"},
        {"{\"longest_seconds\":0}", "longest_seconds must be"},
        {"{\"language\":7}", "language must be"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        NativeConfig config;
        json_t *object = json_read_object(TONE_MODEL "/config.json", &error);
        assert_int_equal(json_object_update_new(object, json_loads(cases[i][0], 0, NULL)), 0);
        assert_false(native_config_parse(object, &config, &error));
        assert_contains(error.message, cases[i][1]);
        json_decref(object);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_reads_as_it_was_written),
        cmocka_unit_test(every_field_survives_writing),
        cmocka_unit_test(impossible_configs_are_refused_by_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
