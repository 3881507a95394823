#include "tests/frontend/audio/channels/scenes.h"

static Sound channels[MOST_CHANNELS], mixed;

static int clear(void **state)
{
    (void)state;
    memset(channels, 0, sizeof channels);
    return 0;
}

static void mix_file(const char *name, Route route)
{
    Heard heard = hear(name, route);
    assert_ok(heard.ok, heard.error);
    assert_true(heard.count >= LENGTH);
    memcpy(mixed, heard.samples, sizeof mixed);
    free(heard.samples);
}

static void mix(int count)
{
    mix_file(save_scene("a.wav", channels, count), FROM_FILE);
}

static double weight_of(int channel)
{
    return gain_of(mixed, channels[channel], 2, 10);
}

static void add_tone(float *sound, double hertz, double size)
{
    for (int i = 0; i < LENGTH; i++) sound[i] += (float)(size * sin(2 * M_PI * hertz * i / RATE));
}

TEST(ordinary_stereo_is_averaged)
{
    add_talker(channels[0], 1, 0, 7);
    add_talker(channels[1], 2, 0.5, 1);
    add_talker(channels[1], 3, 6, 12);
    add_sound(channels[1], channels[0], 0.3, 5);
    for (int c = 0; c < 2; c++) add_noise(channels[c], c, 1e-4);
    mix(2);
    for (int i = RATE / 5; i < LENGTH; i++)
        assert_between(mixed[i] - (channels[0][i] + channels[1][i]) / 2, -1e-6, 1e-6);
}

TEST(noise_hum_timecode_and_music_on_the_other_side_are_held_down)
{
    add_talker(channels[0], 1, 0, 12);
    for (int kind = 0; kind < 4; kind++) {
        float *other = memset(channels[1], 0, sizeof(Sound)), level = 0.3F;
        uint32_t seed = 5;
        if (kind == 0) add_noise(other, 9, 0.4);
        if (kind == 1) add_tone(other, 50, 0.5);
        for (int i = 0; kind == 2 && i < LENGTH; i++) {
            if (i % 8 == 0 || (i % 4 == 0 && draw(&seed) > 0)) level = -level;
            other[i] = level;
        }
        for (int i = 0; kind == 3 && i < LENGTH; i++) {
            int beat = i / (RATE / 2); /* of struck notes, rich in harmonics */
            double turns = 110 * pow(2, beat * 5 % 12 / 12.0) * i / RATE;
            other[i] =
                (float)(0.8 * exp(-4.0 * (i % (RATE / 2)) / RATE) * (turns - floor(turns) - 0.5));
        }
        mix(2);
        assert_between(weight_of(0), 0.49, 0.51);
        assert_between(fabs(weight_of(1)), 0, 0.05);
    }
}

TEST(a_quiet_side_and_a_noisy_side_survive)
{
    add_talker(channels[0], 1, 0, 5);
    add_noise(channels[0], 2, 1e-4);
    add_talker(channels[2], 3, 5.5, 9);
    add_sound(channels[1], channels[2], 0.02, 0);
    mix(2);
    assert_between(gain_of(mixed, channels[1], 5.5, 9), 0.49, 1);

    add_sound(channels[1], channels[2], 1, 0);
    add_noise(channels[1], 4, 0.06);
    mix(2);
    assert_between(gain_of(mixed, channels[0], 0, 5), 0.49, 0.51);
    assert_between(gain_of(mixed, channels[1], 5.5, 9), 0.4, 0.51);
}

TEST(hum_that_both_share_does_not_hide_opposed_speech)
{
    add_talker(channels[2], 1, 0, 12);
    for (int c = 0; c < 2; c++) {
        add_sound(channels[c], channels[2], c ? -1 : 1, 0);
        add_tone(channels[c], 50, 0.2);
    }
    mix(2);
    assert_between(fabs(weight_of(2)), 0.95, 1.05);
}

/* With no speech, only the layout tells the channels apart. ffmpeg puts them in each format's
 * order. */
TEST(every_format_gives_its_layout)
{
    static const struct {
        const char *layout, *output;
        int count;
        double shares[MOST_CHANNELS];
    } cases[] = {
        {"5.1", "b.wav", 6, {0.5, 0.5, 1, 0, 0.35, 0.35}},
        {"5.1", "b.flac", 6, {0.5, 0.5, 1, 0, 0.35, 0.35}},
        {"5.1", "-q:a 10 b.ogg", 6, {0.5, 0.5, 1, 0, 0.35, 0.35}},
        {"5.1", "-b:a 700k b.opus", 6, {0.5, 0.5, 1, 0, 0.35, 0.35}},
        {"5.1(side)", "-c:a flac b.mka", 6, {0.5, 0.5, 1, 0, 0.35, 0.35}},
        {"7.1", "b.wav", 8, {0.5, 0.5, 1, 0, 0.35, 0.35, 0.35, 0.35}},
        {"3.0", "b.flac", 3, {0.5, 0.5, 1}},
        {"3.1", "b.flac", 4, {0.5, 0.5, 1, 0}},
        {"quad", "b.wav", 4, {1, 1, 0.35, 0.35}},
        {NULL, "a.wav", 6, {1, 1, 1, 1, 1, 1}},
        {NULL, "-c:a copy b.mka", 6, {1, 1, 1, 1, 1, 1}},
    };
    for (int c = 0; c < MOST_CHANNELS; c++) add_tone(channels[c], c == 3 ? 60 : 400 + 130 * c, 0.1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char command[200];
        const char *output = cases[i].output, *name = strrchr(output, '.') - 1;
        save_scene("a.wav", channels, cases[i].count);
        char label[64] = "";
        if (cases[i].layout)
            snprintf(label, sizeof label, "-af 'channelmap=channel_layout=%s'", cases[i].layout);
        snprintf(command, sizeof command, "ffmpeg -v error -y -guess_layout_max 0 -i a.wav %s %s",
                 label, output);
        if (*name != 'a') shell(command);
        for (Route route = 0; route < ROUTES; route++) {
            mix_file(name, route);
            for (int c = 1; c < cases[i].count; c++) {
                if (fabs(weight_of(c) / weight_of(0) * cases[i].shares[0] - cases[i].shares[c]) >
                    0.05)
                    fail_msg("%s: channel %d has %g", command, c + 1, weight_of(c) / weight_of(0));
            }
        }
    }
}

/* FLAC calls any six channels 5.1. */
TEST(speech_outweighs_the_layout)
{
    for (int talker = 0; talker < 6; talker++) {
        clear(NULL);
        for (int c = 0; c < 6; c++) add_noise(channels[c], 10 + c, c == talker ? 1e-4 : 0.2);
        add_talker(channels[talker], 1, 0, 12);
        save_scene("a.wav", channels, 6);
        shell("ffmpeg -v error -y -i a.wav b.flac");
        mix_file("b.flac", FROM_FILE);
        assert_between(weight_of(talker), 0.25, 0.35);
        for (int c = 0; c < 6; c++) {
            if (c != talker) assert_between(fabs(weight_of(c)), 0, weight_of(talker) / 10);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(ordinary_stereo_is_averaged, clear),
        cmocka_unit_test_setup(noise_hum_timecode_and_music_on_the_other_side_are_held_down, clear),
        cmocka_unit_test_setup(a_quiet_side_and_a_noisy_side_survive, clear),
        cmocka_unit_test_setup(hum_that_both_share_does_not_hide_opposed_speech, clear),
        cmocka_unit_test_setup(every_format_gives_its_layout, clear),
        cmocka_unit_test_setup(speech_outweighs_the_layout, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
