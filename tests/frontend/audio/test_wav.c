/* WAV headers as they are found, levels, rates and the downmix. */
#include "tests/frontend/audio/recordings.h"

enum { EXACT = 120, DATA_SIZE_AT = 40 };

static void assert_whole(Buffer bytes, size_t count)
{
    save("a.wav", bytes);
    for (Route route = 0; route < ROUTES; route++)
        assert_tone("a.wav", hear("a.wav", route), count, EXACT);
}

TEST(false_and_placeholder_sizes_lose_nothing)
{
    static const uint32_t sizes[] = {0, 4000, 0x7fff0000, 0x7ffff000, 0x80000000, 0xffffffff};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Buffer bytes = mono_wav(1);
        set_size(&bytes, 4, sizes[i] + (sizes[i] < UINT32_MAX ? 36 : 0));
        set_size(&bytes, DATA_SIZE_AT, sizes[i]);
        assert_whole(bytes, RATE);
    }
}

TEST(what_follows_the_data_is_not_heard)
{
    static const char tails[][12] = {"LIST\0\x10\0\0INFO", "ID3\3", "TAGtitle"};
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        for (int seconds = 0; seconds <= 1; seconds++) {
            Buffer bytes = mono_wav(seconds);
            buffer_append(&bytes, tails[i], sizeof tails[i]);
            memset(buffer_extend(&bytes, 4092), 'x', 4092);
            Heard heard = hear(save("a.wav", bytes), (Route)(i % ROUTES));
            assert_true(heard.ok);
            assert_int_equal(heard.count, seconds * RATE);
            free(heard.samples);
        }
    }
}

TEST(odd_chunks_may_lack_their_padding)
{
    for (size_t padding = 0; padding <= 1; padding++) {
        Buffer plain = mono_wav(1), bytes = {0};
        buffer_append(&bytes, plain.data, 36);
        buffer_append(&bytes, "note\3\0\0\0abc", 11 + padding);
        buffer_append(&bytes, plain.data + 36, plain.size - 36);
        buffer_free(&plain);
        assert_whole(bytes, RATE);
    }
}

TEST(finds_24_bits_at_either_end_of_32)
{
    for (int layout = 0; layout < 3; layout++) {
        Buffer bytes = wav_header((WavFormat){1, 1, RATE, 24, 4}, RATE);
        for (int i = 0; i < RATE; i++) {
            uint32_t value = (uint32_t)lround(tone((double)i / RATE) * 0x1p23);
            put_integer(&bytes,
                        layout == 0   ? value
                        : layout == 1 ? value & 0xffffff
                                      : value << 8,
                        4);
        }
        assert_whole(bytes, RATE);
    }
}

TEST(any_rate_keeps_length_and_time)
{
    static const int rates[] = {AUDIO_MIN_RATE, 8000, 11025, 16001, 44100, AUDIO_MAX_RATE};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        save("a.wav", tone_wav(rates[i], 1, 1, (double[]){1}));
        assert_tone("a.wav", hear("a.wav", FROM_FILE), RATE, rates[i] < 8000 ? 40 : 70);
    }
}

TEST(no_samples_or_one_is_valid)
{
    for (size_t count = 0; count < 4; count++) {
        Buffer bytes = wav_header((WavFormat){1, 2, count < 2 ? RATE : 44100, 16, 2}, count % 2);
        if (count % 2) put_integer(&bytes, 0x20004000, 4);
        Heard heard = hear(save("a.wav", bytes), FROM_FILE);
        assert_ok(heard.ok, heard.error);
        assert_int_equal(heard.count, count == 1);
        if (count == 1) assert_true(heard.samples[0] == 0.375F);
        free(heard.samples);
    }
}

TEST(the_downmix_keeps_the_sound)
{
    static const struct {
        int channels;
        double gains[AUDIO_MAX_CHANNELS];
    } cases[] = {
        {2, {1.5, 0.5}},           {2, {1, -1}},
        {2, {1.2, -0.8}},          {2, {0, 1}},
        {4, {1, -1, -1, 1}},       {6, {0, 0, 1, 0, 0, 0}},
        {AUDIO_MAX_CHANNELS, {1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_whole(tone_wav(RATE, 0.5, cases[i].channels, cases[i].gains), RATE / 2);
}

static Buffer stereo_that_turns_opposed(int rate)
{
    Buffer bytes = tone_wav(rate, 2, 2, (double[]){1, 1});
    float *frames = (float *)(bytes.data + WAV_HEADER);
    for (int i = rate * 53 / 100; i < rate * 147 / 100; i++) frames[2 * i + 1] *= -1;
    return bytes;
}

TEST(the_downmix_follows_a_change_of_polarity)
{
    Heard heard = hear(save("a.wav", stereo_that_turns_opposed(RATE)), FROM_FILE);
    assert_true(clarity(heard.samples + RATE * 6 / 10, RATE * 8 / 10, 0.6) > EXACT);
    assert_true(clarity(heard.samples + RATE * 15 / 10, RATE / 2, 1.5) > EXACT);
    free(heard.samples);
}

TEST(the_size_of_reads_changes_no_bit)
{
    static const size_t chunks[] = {1, 77, 1600, 100000};
    Heard piped = hear(save("a.wav", stereo_that_turns_opposed(44100)), FROM_PIPE);
    for (size_t i = 0; i < COUNT_OF(chunks); i++) {
        Heard heard = hear_path(scratch_path("a.wav"), 0, chunks[i]);
        assert_int_equal(heard.count, 2 * RATE);
        assert_memory_equal(heard.samples, piped.samples, heard.count * sizeof(float));
        free(heard.samples);
    }
    free(piped.samples);
}

TEST(huge_floats_are_brought_into_range)
{
    assert_whole(tone_wav(RATE, 1, 1, (double[]){32768}), RATE);
    Heard heard = hear(save("a.wav", tone_wav(44100, 1, 2, (double[]){8e38, 8e38})), FROM_FILE);
    for (size_t i = 0; i < heard.count; i++) heard.samples[i] *= 0.4F;
    assert_tone("huge", heard, RATE, 40);

    Buffer bytes = mono_wav(1);
    memcpy(bytes.data + WAV_HEADER, &(float){3e38F}, sizeof(float));
    heard = hear(save("a.wav", bytes), FROM_FILE);
    assert_true(heard.samples[0] == 8);
    assert_tone("spike", heard, RATE, EXACT);
}

TEST(nan_is_a_break)
{
    for (int i = 0; i < 2; i++) {
        Buffer bytes = tone_wav(RATE, 1, 2, (double[]){1, 1});
        ((float *)(bytes.data + WAV_HEADER))[2 * 4000 + 1] = i ? NAN : -INFINITY;
        Heard heard = hear(save("a.wav", bytes), FROM_FILE);
        assert_int_equal(heard.count, 4000);
        assert_refused(heard, "at 0.25 s: a sample is NaN or infinite");
    }
}

TEST(every_cut_is_reported)
{
    for (size_t size = 0; size < WAV_HEADER + 20; size++) {
        Buffer bytes = mono_wav(0.01);
        buffer_truncate(&bytes, size);
        Heard heard = hear(save("a.wav", bytes), (Route)(size % ROUTES));
        assert_int_equal(heard.count, size > WAV_HEADER ? (size - WAV_HEADER) / 4 : 0);
        assert_refused(heard, size == 0           ? "empty"
                              : size < 12         ? "not audio"
                              : size < WAV_HEADER ? "header is cut short"
                                                  : "breaks off at 0.00 s");
    }
}

TEST(limits_are_stated)
{
    static const struct {
        WavFormat format;
        const char *cause;
    } cases[] = {
        {{1, 1, 0, 16, 2}, "0 Hz is outside the limits of 1000 to 768000"},
        {{1, 1, AUDIO_MAX_RATE + 1, 16, 2}, "768001 Hz"},
        {{1, 0, RATE, 16, 2}, "0 channels"},
        {{1, AUDIO_MAX_CHANNELS + 1, RATE, 16, 2}, "65 channels are outside the limits of 1 to 64"},
        {{1, 1, RATE, 36, 5}, "36-bit integer"},
        {{3, 1, RATE, 16, 2}, "16-bit floating-point"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(hear(save("a.wav", wav_header(cases[i].format, 0)), FROM_FILE),
                       cases[i].cause);
    assert_refused(hear("missing.wav", FROM_FILE), "No such file");
    assert_refused(hear("", FROM_FILE), "Is a directory");
}

TEST(a_small_data_size_in_a_true_file_size_loses_nothing)
{
    Buffer bytes = mono_wav(1);
    set_size(&bytes, DATA_SIZE_AT, 4000);
    assert_whole(bytes, RATE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_and_placeholder_sizes_lose_nothing),
        cmocka_unit_test(what_follows_the_data_is_not_heard),
        cmocka_unit_test(odd_chunks_may_lack_their_padding),
        cmocka_unit_test(finds_24_bits_at_either_end_of_32),
        cmocka_unit_test(any_rate_keeps_length_and_time),
        cmocka_unit_test(no_samples_or_one_is_valid),
        cmocka_unit_test(the_downmix_keeps_the_sound),
        cmocka_unit_test(the_downmix_follows_a_change_of_polarity),
        cmocka_unit_test(the_size_of_reads_changes_no_bit),
        cmocka_unit_test(huge_floats_are_brought_into_range),
        cmocka_unit_test(nan_is_a_break),
        cmocka_unit_test(every_cut_is_reported),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(a_small_data_size_in_a_true_file_size_loses_nothing),
    };
    offer_ffmpeg(false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
