/* Recordings whose audio is not one run of samples from the start. */
#include "tests/frontend/audio/recordings.h"

#define FFMPEG "ffmpeg -v error -y "
#define VIDEO "-f lavfi -i color=size=16x16:rate=1:duration=2 "

static int prepare(void **state)
{
    (void)state;
    save("tone.wav", mono_wav(2));
    shell(FFMPEG "-i tone.wav a.aiff a.flac");
    return 0;
}

/* The tone's second from `from` is heard at `at`, in a recording of that many seconds. */
static void assert_placed(const char *name, double seconds, double at, double from)
{
    for (Route route = 0; route < ROUTES; route++) {
        Heard heard = hear(name, route);
        assert_ok(heard.ok, heard.error);
        assert_int_equal(heard.count, seconds * RATE);
        assert_true(clarity(heard.samples + (size_t)(at * RATE), RATE / 2, from) > 60);
        free(heard.samples);
    }
}

TEST(audio_that_starts_late_keeps_its_time)
{
    shell(FFMPEG VIDEO "-itsoffset 40 -i tone.wav -c:v mpeg4 -c:a pcm_s16le late.mkv");
    assert_placed("late.mkv", 42, 40, 0);
    Heard heard = hear_from("late.mkv", FROM_FILE, 38);
    assert_int_equal(heard.count, 4 * RATE);
    free(heard.samples);
}

/* In a stream, and even later than ffmpeg looks by default. */
TEST(so_it_does_in_mpeg_streams)
{
    static const char *const names[] = {"late.ts", "late.m2ts", "late.mpg"};
    for (int delay = 2; delay <= 40; delay += 38) {
        Run run = run_shell("for name in late.ts late.m2ts late.mpg; do " FFMPEG
                            "-f lavfi -i color=size=16x16:rate=25:duration=%d -itsoffset %d "
                            "-i tone.wav -c:v mpeg2video -c:a ac3 -ar 48000 $name || exit; done",
                            delay + 2, delay);
        assert_int_equal(run.status, 0);
        for (size_t i = 0; i < COUNT_OF(names) * ROUTES; i++) {
            Heard heard = hear(names[i / ROUTES], (Route)(i % ROUTES));
            assert_ok(heard.ok, heard.error);
            size_t first = 0;
            while (first < heard.count && fabsf(heard.samples[first]) < 0.1F) first++;
            assert_in_range(first, (delay - 0.02) * RATE, (delay + 0.02) * RATE);
            free(heard.samples);
        }
    }
    Heard heard = hear_from("late.ts", FROM_FILE, 41.5);
    assert_in_range(heard.count, 0.48 * RATE, 0.55 * RATE);
    free(heard.samples);
}

TEST(gaps_become_silence_unless_they_are_wild)
{
    for (int wild = 0; wild <= 1; wild++) {
        Run run = run_shell(FFMPEG
                            "-i tone.wav -af 'asetpts=PTS+gte(T\\,1)*%d/TB' -c:a pcm_s16le gap.mka",
                            wild ? 20000 : 3);
        assert_int_equal(run.status, 0);
        assert_placed("gap.mka", wild ? 2 : 5, wild ? 1.5 : 4.5, 1.5);
    }
}

TEST(a_change_of_channels_adds_no_silence)
{
    shell(FFMPEG "-i tone.wav one.aac -ac 2 two.aac && cat one.aac two.aac >both.aac");
    Heard heard = hear("both.aac", FROM_FILE);
    assert_in_range(heard.count, 4 * RATE, 4.3 * RATE);
    free(heard.samples);
}

TEST(the_default_track_is_heard)
{
    shell(FFMPEG "-f lavfi -i anullsrc=duration=1 -i tone.wav -map 0 -map 1 -c:a pcm_s16le "
                 "-disposition:0 0 -disposition:1 default two.mka");
    assert_placed("two.mka", 2, 0, 0);
}

TEST(joined_files_are_read_in_turn)
{
    shell("cat a.flac a.flac a.flac >3.flac && cat a.aiff a.aiff a.aiff >3.aiff");
    Buffer tagged = mono_wav(2);
    buffer_append(&tagged, "LIST\4\0\0\0INFO", 12);
    set_size(&tagged, 4, tagged.size - 8);
    save("tagged.wav", tagged);
    shell("cat tagged.wav a.aiff a.flac >3.mixed");
    offer_ffmpeg(false);
    assert_placed("3.flac", 6, 4, 0);
    assert_placed("3.aiff", 6, 4, 0);
    assert_placed("3.mixed", 6, 4, 0);
    offer_ffmpeg(true);
}

TEST(an_unfinished_aiff_is_read_to_its_end)
{
    Buffer bytes = load("a.aiff");
    char *common = memmem(bytes.data, bytes.size, "COMM", 4);
    char *sound = memmem(bytes.data, bytes.size, "SSND", 4);
    memset(common + 10, 0, 4);
    memcpy(sound + 4, (char[]){0, 0, 0, 8}, 4);
    memcpy(bytes.data + 4, (char[]){0, 0, 0, (char)(sound + 8 - bytes.data)}, 4);
    offer_ffmpeg(false);
    assert_placed(save("zero.aiff", bytes), 2, 1, 1);
    offer_ffmpeg(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(audio_that_starts_late_keeps_its_time),
        cmocka_unit_test(so_it_does_in_mpeg_streams),
        cmocka_unit_test(gaps_become_silence_unless_they_are_wild),
        cmocka_unit_test(a_change_of_channels_adds_no_silence),
        cmocka_unit_test(the_default_track_is_heard),
        cmocka_unit_test(joined_files_are_read_in_turn),
        cmocka_unit_test(an_unfinished_aiff_is_read_to_its_end),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
