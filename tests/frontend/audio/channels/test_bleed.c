#include "tests/frontend/audio/channels/scenes.h"

static Sound talkers[3], channels[3], heard;
static char notice[200];

static int clear(void **state)
{
    (void)state;
    memset(talkers, 0, sizeof talkers);
    memset(channels, 0, sizeof channels);
    return 0;
}

/* Keeps the last LENGTH samples. `channel` counts from 0. */
static void separate(const char *name, int channel, size_t length)
{
    Error error;
    size_t count = 0, total = 0;
    AudioReader *reader = audio_open(scratch_path(name), &error);
    assert_ok(reader && audio_select_channel(reader, channel + 1, &error) &&
                  audio_remove_bleed(reader, &error),
              error);
    snprintf(notice, sizeof notice, "%s", audio_notice(reader) ? audio_notice(reader) : "");
    do {
        assert_ok(audio_read(reader, heard, LENGTH, &count, &error), error);
        total += count;
    } while (count);
    assert_int_equal(total, length);
    audio_close(reader);
}

static double kept(int channel, double from, double to)
{
    return gain_of(heard, channels[channel], from, to);
}

typedef struct {
    double decibels;
    int delay;
    bool has_echo;
    double second_gain;
} Room;

static void record(Room room, int count)
{
    memset(channels, 0, sizeof channels);
    for (int c = 0; c < count; c++) {
        double gain = c == 1 ? room.second_gain : 1, leak = gain * pow(10, room.decibels / 20);
        uint32_t seed = c + 7;
        add_noise(channels[c], c + 1, gain * 3e-5);
        add_sound(channels[c], talkers[c], gain, 0);
        for (int other = 0; other < count; other++) {
            if (other == c) continue;
            add_sound(channels[c], talkers[other], leak, room.delay);
            for (int late = 97; room.has_echo && late < 4000; late += 211)
                add_sound(channels[c], talkers[other],
                          leak * 0.6 * draw(&seed) * exp(-late / 1000.0), room.delay + late);
        }
    }
    save_scene("a.wav", channels, count);
}

static void take_turns(int count)
{
    for (int c = 0; c < count; c++) add_talker(talkers[c], c + 1, 0.3 + 4 * c, 3.6 + 4 * c);
}

static void assert_turns_are_apart(const char *name, int count, size_t length)
{
    for (int c = 0; c < count; c++) {
        separate(name, c, length);
        assert_string_equal(notice, "");
        for (int turn = 0; turn < count; turn++)
            assert_between(kept(c, 0.3 + 4 * turn, 3.6 + 4 * turn), turn == c ? 0.99 : 0,
                           turn == c ? 1.01 : 0.01);
    }
}

TEST(each_talker_stays_in_their_own_channel)
{
    static const Room rooms[] = {
        {-6, 0, false, 1},    {-6, 0, false, 0.5},   {-10, 60, true, 1},
        {-12, 40, true, 0.1}, {-20, 4800, false, 1}, {-50, 30, true, 1},
    };
    take_turns(2);
    for (size_t i = 0; i < COUNT_OF(rooms); i++) {
        record(rooms[i], 2);
        assert_turns_are_apart("a.wav", 2, LENGTH);
    }
}

TEST(three_microphones_are_told_apart)
{
    take_turns(3);
    record((Room){-12, 50, true, 0.5}, 3);
    assert_turns_are_apart("a.wav", 3, LENGTH);
}

TEST(bleed_is_found_through_a_codec_and_another_rate)
{
    take_turns(2);
    record((Room){-20, 50, true, 1}, 2);
    shell("ffmpeg -v error -y -i a.wav -b:a 96k a.opus");
    assert_turns_are_apart("a.opus", 2, LENGTH);
}

TEST(a_recording_may_outlast_the_look_ahead)
{
    take_turns(2);
    record((Room){-15, 50, false, 1}, 2);
    shell("ffmpeg -v error -y -stream_loop 6 -i a.wav -c copy long.wav");
    assert_turns_are_apart("long.wav", 2, (size_t)7 * LENGTH);
}

TEST(both_keep_their_words_in_an_overlap)
{
    add_talker(talkers[0], 1, 0, 8);
    add_talker(talkers[1], 2, 4, 12);
    record((Room){-15, 50, true, 1}, 2);
    separate("a.wav", 0, LENGTH);
    assert_between(kept(0, 0, 8), 0.99, 1);
    assert_between(kept(0, 8.4, 12), 0, 0.01);
    separate("a.wav", 1, LENGTH);
    assert_between(kept(1, 0, 3.7), 0, 0.01);
    assert_between(kept(1, 4, 12), 0.99, 1);
}

TEST(a_quiet_talker_on_a_line_of_their_own_is_untouched)
{
    add_talker(talkers[0], 1, 0, 12);
    add_talker(talkers[1], 2, 2, 10);
    record((Room){-200, 0, false, 0.01}, 2);
    for (int c = 0; c < 2; c++) {
        separate("a.wav", c, LENGTH);
        assert_memory_equal(heard, channels[c], sizeof heard);
    }
}

TEST(an_announcement_on_both_sides_does_not_silence_what_follows)
{
    add_talker(talkers[0], 1, 0, 4);
    add_talker(talkers[1], 2, 6, 12);
    for (int c = 0; c < 2; c++) add_sound(channels[c], talkers[0], 1, 0);
    add_talker(channels[0], 3, 5, 12);
    add_sound(channels[1], talkers[1], 0.1, 0);
    separate(save_scene("a.wav", channels, 2), 1, LENGTH);
    assert_between(kept(1, 0, 4), 0, 0.01);
    assert_between(kept(1, 6, 12), 0.99, 1);
}

TEST(of_identical_channels_the_first_has_the_words)
{
    take_turns(1);
    for (int c = 0; c < 2; c++) add_sound(channels[c], talkers[0], 1, 0);
    separate(save_scene("a.wav", channels, 2), 0, LENGTH);
    assert_memory_equal(heard, channels[0], sizeof heard);
    assert_string_equal(notice, "");
    separate("a.wav", 1, LENGTH);
    assert_between(kept(1, 0, 12), 0, 0);
    assert_contains(notice, "channel 2 is the same as channel 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_talker_stays_in_their_own_channel, clear),
        cmocka_unit_test_setup(three_microphones_are_told_apart, clear),
        cmocka_unit_test_setup(bleed_is_found_through_a_codec_and_another_rate, clear),
        cmocka_unit_test_setup(a_recording_may_outlast_the_look_ahead, clear),
        cmocka_unit_test_setup(both_keep_their_words_in_an_overlap, clear),
        cmocka_unit_test_setup(a_quiet_talker_on_a_line_of_their_own_is_untouched, clear),
        cmocka_unit_test_setup(an_announcement_on_both_sides_does_not_silence_what_follows, clear),
        cmocka_unit_test_setup(of_identical_channels_the_first_has_the_words, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
