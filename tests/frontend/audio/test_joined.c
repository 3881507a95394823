/* Files that were joined with `cat`: all of each is heard, wherever reading starts. */
#include <sndfile.h>

#include "tests/frontend/audio/recordings.h"

static const char *const KINDS[] = {
    "a.wav", "piped.wav", "a.aiff", "a.au",  "a.caf",    "a.w64",      "a.flac", "piped.flac",
    "a.ogg", "a.opus",    "a.mp3",  "a.gsm", "a.m4a",    "piped.webm", "a.mka",  "a.aac",
    "a.ac3", "a.ts",      "a.mpg",  "a.wma", "flac.oga", "a.avi",      "a.flv",  "a.wv",
};
enum { FIRST_FOR_FFMPEG = 12 };

/* Not every ffmpeg can write it. */
static void save_gsm(void)
{
    SF_INFO info = {.samplerate = 8000, .channels = 1, .format = SF_FORMAT_RAW | SF_FORMAT_GSM610};
    SNDFILE *file = sf_open(scratch_path("a.gsm"), SFM_WRITE, &info);
    assert_non_null(file);
    for (int i = 0; i < 2 * 8000; i++) sf_write_double(file, &(double){tone(i / 8000.0)}, 1);
    sf_close(file);
}

static int encode_all(void **state)
{
    (void)state;
    save("tone.wav", mono_wav(2));
    save_gsm();
    save("long.wav", mono_wav(36));
    shell("ffmpeg -v error -i tone.wav a.wav a.aiff a.au a.caf a.w64 a.flac a.ogg a.opus a.mp3 "
          "a.m4a a.mka a.aac a.ac3 a.ts a.mpg a.wma flac.oga a.avi -c:a aac a.flv "
          "a.wv -ar 44100 fast.mp3 -ar 44100 fast.aac -c:a aac aac.ts "
          "-f wav pipe:3 -f flac pipe:4 -f webm pipe:5 3>piped.wav 4>piped.flac 5>piped.webm");
    shell("ffmpeg -v error -i long.wav long.flac -c:a alac long.m4a -c:a pcm_s16le long.mka "
          "long.ts");
    return 0;
}

static Heard hear_whole(const char *name, Route route, double start)
{
    Heard heard = hear_from(name, route, start);
    if (!heard.ok) fail_msg("%s", heard.error.message);
    return heard;
}

/* `part` is what the end of `whole` holds, to within `slack` samples. It frees `whole`. */
static void assert_ends_with(const char *what, Heard whole, size_t count, Heard part, size_t slack)
{
    if (whole.count + slack + 1 < count || whole.count > count + slack + 1) /* 1 for rounding */
        fail_msg("%s: %zu samples, and not %zu", what, whole.count, count);
    double signal = 0, noise = 0;
    for (size_t i = 400; !slack && i < RATE / 2; i++) {
        double expected = part.samples[part.count - i];
        signal += expected * expected;
        noise += pow(whole.samples[whole.count - i] - expected, 2);
    }
    if (noise > signal / 100) fail_msg("%s: other audio", what);
    free(whole.samples);
}

static void assert_joined(const char *first, const char *second, size_t slack)
{
    char command[128];
    snprintf(command, sizeof command, "cat %s %s >joined", first, second);
    shell(command);
    Heard b = hear_whole(second, FROM_FILE, 0);
    Heard a = strcmp(first, second) ? hear_whole(first, FROM_FILE, 0) : (Heard){.count = b.count};
    size_t count = a.count + b.count;
    assert_ends_with(command, hear_whole("joined", FROM_PIPE, 0), count, b, slack);
    assert_ends_with(command, hear_whole("joined", FROM_FILE, 3), count - (size_t)3 * RATE, b,
                     slack);
    free(a.samples);
    free(b.samples);
}

/* A decoder that runs straight on keeps the padding of the codec. */
static size_t slack_of(const char *name)
{
    return strstr(name, ".mp3") || strstr(name, ".ts") || strstr(name, ".gsm") ? RATE / 4 : 0;
}

TEST(each_kind_follows_itself)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        assert_joined(KINDS[i], KINDS[i], slack_of(KINDS[i]));
}

TEST(kinds_follow_one_another)
{
    for (size_t i = 0; i < FIRST_FOR_FFMPEG; i++) assert_joined(KINDS[i], "a.caf", 0);
    static const char *const pairs[][2] = {
        {"a.wav", "a.mp3"}, {"a.flac", "a.mp3"},     {"a.ogg", "a.mp3"}, {"a.mp3", "a.m4a"},
        {"a.m4a", "a.mp3"}, {"piped.webm", "a.wav"}, {"a.ts", "aac.ts"}, {"a.aac", "fast.aac"},
        {"a.au", "a.mpg"},  {"a.mp3", "fast.mp3"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) assert_joined(pairs[i][0], pairs[i][1], 0);
}

TEST(a_start_lands_in_the_right_one)
{
    static const char *const kinds[] = {"flac", "m4a", "mka", "ts"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        char command[128];
        snprintf(command, sizeof command, "cat long.%s a.%s long.%s >joined", kinds[i], kinds[i],
                 kinds[i]);
        shell(command);
        Heard whole = hear_whole("joined", FROM_FILE, 0);
        assert_in_range(whole.count, 74 * RATE, 74.3 * RATE);
        for (size_t start = 33; start <= 72; start += 39) {
            Heard rest = hear_whole("joined", FROM_FILE, (double)start);
            assert_int_equal(rest.count, whole.count - start * RATE);
            assert_memory_equal(rest.samples + RATE / 2, whole.samples + start * RATE + RATE / 2,
                                RATE * sizeof(float));
            free(rest.samples);
        }
        free(whole.samples);
    }
}

TEST(raw_gsm_needs_no_ffmpeg)
{
    offer_ffmpeg(false);
    for (Route route = 0; route < ROUTES; route++)
        assert_tone("a.gsm", hear("a.gsm", route), (size_t)2 * RATE, 10);
    offer_ffmpeg(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_follows_itself),
        cmocka_unit_test(kinds_follow_one_another),
        cmocka_unit_test(a_start_lands_in_the_right_one),
        cmocka_unit_test(raw_gsm_needs_no_ffmpeg),
    };
    return cmocka_run_group_tests(tests, encode_all, NULL);
}
