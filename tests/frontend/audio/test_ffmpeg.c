/* The formats that go through ffmpeg, and what it must not be made to do. */
#include <arpa/inet.h>
#include <sys/socket.h>

#include "tests/frontend/audio/recordings.h"

enum { SECONDS = 2, COUNT = SECONDS * RATE };

static int encode_all(void **state)
{
    (void)state;
    save("tone.wav", mono_wav(SECONDS));
    save("long.wav", mono_wav(40));
    shell("ffmpeg -v error -i tone.wav -i long.wav -f lavfi -i color=size=16x16:duration=2"
          " -map 0 a.m4a -map 0 -c:a libopus a.webm -map 0 -page_duration 200000 flac.oga"
          " -map 2 -map 0 -c:v mpeg4 -c:a pcm_s16le -af 'pan=stereo|c0=c0|c1=-1*c0' video.mkv"
          " -map 2 -c:v mpeg4 mute.mp4 -map 1 -c:a alac long.m4a");
    return 0;
}

TEST(files_and_pipes_come_out_whole)
{
    static const char *const names[] = {"a.m4a", "a.webm", "flac.oga", "video.mkv"};
    for (size_t i = 0; i < COUNT_OF(names) * ROUTES; i++) {
        Heard heard = hear(names[i / ROUTES], (Route)(i % ROUTES));
        assert_ok(heard.ok, heard.error);
        assert_in_range(heard.count, COUNT, COUNT + 1024);
        if (i % ROUTES == FROM_FILE) assert_true(fabs(heard.duration - SECONDS) < 0.1);
        heard.count = COUNT;
        assert_tone(names[i / ROUTES], heard, COUNT, 15);
    }
}

TEST(seeks_far_into_a_file)
{
    Heard heard = hear_from("long.m4a", FROM_FILE, 37.25);
    assert_int_equal(heard.count, RATE * 11 / 4);
    assert_true(clarity(heard.samples, heard.count, 37.25) > 80);
    free(heard.samples);
    assert_refused(hear_from("long.m4a", FROM_FILE, 50), "beyond the end");
}

static Heard hear_cut(const char *name)
{
    Buffer bytes = load(name);
    buffer_truncate(&bytes, bytes.size * 3 / 4);
    return hear(save("cut", bytes), FROM_FILE);
}

TEST(failures_have_their_cause)
{
    for (int i = 0; i < 2; i++) {
        Heard heard = hear_cut(i ? "flac.oga" : "a.webm");
        assert_in_range(heard.count, COUNT / 2, COUNT * 4 / 5);
        assert_refused(heard, "breaks off at 1.");
    }
    assert_refused(hear("cut", FROM_PIPE), "breaks off at 1.");
    assert_refused(hear_cut("a.m4a"), "no index");
    assert_refused(hear("mute.mp4", FROM_FILE), "no audio track");
    scratch_text("page.wav", "<html>Not found</html>");
    assert_refused(hear("page.wav", FROM_PIPE), "not audio");
    offer_ffmpeg(false);
    assert_refused(hear("a.m4a", FROM_FILE), "install ffmpeg");
    assert_refused(hear("a.webm", FROM_PIPE), "install ffmpeg");
    offer_ffmpeg(true);
}

/* With a stand-in for ffmpeg that writes the tone and then runs `ending`. */
static Heard hear_with_ending(const char *ending)
{
    char script[256];
    snprintf(script, sizeof script, "#!/bin/sh\nexec 3>&-; /bin/cat \"${0%%/*}/../tone.wav\"; %s\n",
             ending);
    chmod(scratch_text("stand-in/ffmpeg", script), 0700);
    offer_ffmpeg(true);
    shell("ln -sf \"$(command -v ffprobe)\" stand-in/");
    setenv("PATH", scratch_path("stand-in"), 1);
    Heard heard = hear("a.m4a", FROM_FILE);
    offer_ffmpeg(true);
    assert_int_equal(heard.count, COUNT);
    return heard;
}

TEST(only_lost_audio_is_a_break)
{
    assert_refused(hear_with_ending("kill -9 $$"), "at 2.00 s: ffmpeg ended with status 137");
    assert_refused(hear_with_ending("echo '[fatal] No memory' >&2; exit 1"), "ffmpeg: No memory");
    assert_refused(hear_with_ending("echo '[mov @ 0x1] [error] partial file' >&2"), "cut short");
    assert_refused(hear_with_ending("exit 69"), "some audio is cut short or damaged");
    assert_tone("chatter",
                hear_with_ending("echo '[mov @ 0x1] [error] Referenced QT chapter track not found\n"
                                 "[info]   title: [error] partial file' >&2"),
                COUNT, 120);
}

TEST(closing_early_reaps_the_child)
{
    Error error;
    AudioReader *reader = audio_open(scratch_path("long.m4a"), &error);
    assert_ok(reader, error);
    assert_true(audio_ready(reader));
    assert_int_equal(waitpid(-1, NULL, WNOHANG), 0);
    audio_close(reader);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(neither_name_nor_content_opens_anything_else)
{
    int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    assert_int_equal(bind(server, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(server, 4), 0);
    getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    char url[64], playlist[256];
    snprintf(url, sizeof url, "http://127.0.0.1:%d/a.m4a", ntohs(address.sin_port));
    assert_int_equal(chdir(scratch_path("")), 0);

    const char *const targets[] = {url, scratch_path("a.m4a")};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        snprintf(playlist, sizeof playlist,
                 "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n%s\n#EXT-X-ENDLIST\n", targets[i]);
        scratch_text("list.m3u8", playlist);
        assert_refused(hear("list.m3u8", FROM_FILE), "not audio");
    }
    scratch_text("script.m4a", "ffconcat version 1.0\nfile tone.wav\n");
    assert_refused(hear("script.m4a", FROM_FILE), "playlists");

    const char *const names[] = {url, "-concat:tone.wav|$(x) %d.m4a"};
    Buffer bytes = load("a.webm");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        scratch_file(names[i], bytes.data, bytes.size);
        assert_tone(names[i], hear_path(names[i], 0, 5000), COUNT, 15);
    }
    buffer_free(&bytes);
    assert_int_equal(accept(server, NULL, NULL), -1);
    close(server);
}

TEST(damage_in_the_middle_is_an_error_in_any_container)
{
    static const char *const names[] = {"b.wma", "b.flv", "b.avi", "b.aac"};
    shell("ffmpeg -v error -i long.wav -t 16 b.wma -t 16 -c:a aac b.flv -t 16 -c:a mp2 b.avi "
          "-t 16 b.aac");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Heard heard = hear(names[i], FROM_FILE);
        assert_ok(heard.ok, heard.error);
        free(heard.samples);
        Buffer bytes = load(names[i]);
        memset(bytes.data + bytes.size / 2, 0, bytes.size / 6);
        heard = hear(save("holed", bytes), FROM_FILE);
        assert_true(heard.count > (size_t)12 * RATE);
        assert_refused(heard, "damaged");
    }
    /* Its header counts the empty chunks before the audio. */
    shell("ffmpeg -v error -f lavfi -i color=size=16x16:duration=4 -itsoffset 2 -i tone.wav "
          "-c:a mp2 late.avi");
    Heard late = hear("late.avi", FROM_FILE);
    assert_ok(late.ok, late.error);
    free(late.samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_and_pipes_come_out_whole),
        cmocka_unit_test(seeks_far_into_a_file),
        cmocka_unit_test(failures_have_their_cause),
        cmocka_unit_test(only_lost_audio_is_a_break),
        cmocka_unit_test(closing_early_reaps_the_child),
        cmocka_unit_test(neither_name_nor_content_opens_anything_else),
        cmocka_unit_test(damage_in_the_middle_is_an_error_in_any_container),
    };
    return cmocka_run_group_tests(tests, encode_all, NULL);
}
