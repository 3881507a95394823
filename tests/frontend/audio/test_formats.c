/* The formats that are read without ffmpeg, which here only writes them. */
#include <pthread.h>

#include "tests/frontend/audio/recordings.h"

enum { SECONDS = 4, COUNT = SECONDS * RATE, MP3_DELAY = 1105 };

typedef struct {
    const char *name, *flags;
    double decibels;
    size_t delay, padding; /* the most samples that the codec adds before and after */
    bool hides_cuts;       /* nothing in it says where it ends */
} Format;

static const Format formats[] = {
    {"u8.wav", "-c:a pcm_u8", 30, 0, 0, false},
    {"s16.wav", "-ar 44100 -af 'pan=stereo|c0=c0|c1=c0'", 65, 0, 0, false},
    {"s24.wav", "-ar 48000 -c:a pcm_s24le", 65, 0, 0, false},
    {"s32.wav", "-c:a pcm_s32le -ac 6", 120, 0, 0, false},
    {"f64.wav", "-c:a pcm_f64le -rf64 always", 120, 0, 0, false},
    {"ulaw.wav", "-ar 8000 -c:a pcm_mulaw", 30, 0, 0, false},
    {"alaw.wav", "-ar 8000 -c:a pcm_alaw", 30, 0, 0, false},
    {"ima.wav", "-c:a adpcm_ima_wav", 25, 0, 2048, false},
    {"mp3.wav", "-c:a mp3", 15, MP3_DELAY, 1152, false},
    {"a.aiff", "", 80, 0, 0, false},
    {"a.au", "", 80, 0, 0, false},
    {"a.w64", "", 80, 0, 0, false},
    {"a.flac", "-ar 22050", 65, 0, 0, false},
    {"a.ogg", "-ar 44100 -c:a libvorbis -page_duration 200000", 20, 0, 0, false},
    {"opus.wav", "-c:a libopus -f ogg -page_duration 200000", 15, 0, 0, false},
    {"a.mp3", "-ar 44100 -af 'pan=stereo|c0=c0|c1=c0'", 15, 0, 0, false},
    {"vbr.mp3", "-q:a 2 -write_xing 0", 15, MP3_DELAY, 1152, true},
    {"streamed.wav", "-seekable 0", 80, 0, 0, true},
    {"streamed-ima.wav", "-c:a adpcm_ima_wav -seekable 0", 25, 0, 2048, true},
    {"streamed.aiff", "-seekable 0", 80, 0, 0, true},
    {"streamed.flac", "-seekable 0", 80, 0, 0, false},
};

static int encode_all(void **state)
{
    (void)state;
    save("tone.wav", mono_wav(SECONDS));
    Buffer command = {0};
    buffer_append_text(&command, "ffmpeg -v error -i tone.wav");
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        buffer_printf(&command, " %s %s", formats[i].flags, formats[i].name);
    buffer_append_text(&command, " -af \"asetpts='PTS-gt(T,1.5)*0.005/TB'\" uneven.opus");
    shell(command.data);
    buffer_free(&command);
    offer_ffmpeg(false);
    return 0;
}

static void assert_clear(const Format *format, Heard heard, double start)
{
    double found = clarity(heard.samples + format->delay, heard.count - format->delay, start);
    if (!(found >= format->decibels)) fail_msg("%s: %.1f dB from %g s", format->name, found, start);
}

static void assert_whole_from(const Format *format, Route route, double start)
{
    Heard heard = hear_from(format->name, route, start);
    assert_ok(heard.ok, heard.error);
    size_t least = COUNT - (size_t)(start * RATE) + format->delay;
    if (heard.count < least || heard.count > least + format->padding)
        fail_msg("%s: %zu samples from %g s", format->name, heard.count, start);
    heard.count = least;
    assert_clear(format, heard, start);
    assert_true(heard.duration == 0 || fabs(heard.duration - SECONDS) < 0.15);
    free(heard.samples);
}

TEST(each_comes_out_whole)
{
    for (size_t i = 0; i < COUNT_OF(formats) * ROUTES; i++)
        assert_whole_from(&formats[i / ROUTES], (Route)(i % ROUTES), 0);
}

TEST(a_header_gives_the_duration)
{
    static const char *const names[] = {"s16.wav", "a.aiff",   "a.flac",
                                        "a.ogg",   "opus.wav", "a.mp3"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Error error;
        AudioReader *reader = audio_open(scratch_path(names[i]), &error);
        assert_ok(reader, error);
        assert_true(fabs(audio_duration(reader) - SECONDS) < 1e-3);
        audio_close(reader);
    }
}

TEST(each_seeks_to_the_sample)
{
    for (size_t i = 0; i < COUNT_OF(formats) * ROUTES; i++) {
        const Format *format = &formats[i / ROUTES];
        Route route = (Route)(i % ROUTES);
        assert_whole_from(format, route, 2.5);
        assert_refused(hear_from(format->name, route, SECONDS + 0.2), "beyond the end");
        assert_refused(hear_from(format->name, route, INFINITY), "beyond the end");
    }
    Heard heard = hear_from("a.flac", FROM_FILE, SECONDS);
    assert_true(heard.ok && heard.count == 0);
    free(heard.samples);
    assert_refused(hear_from("a.flac", FROM_FILE, -1), "cannot seek");
}

TEST(a_cut_file_gives_its_start_and_the_time)
{
    for (size_t i = 0; i < COUNT_OF(formats) * ROUTES; i++) {
        const Format *format = &formats[i / ROUTES];
        Buffer bytes = load(format->name);
        buffer_truncate(&bytes, bytes.size * 3 / 4);
        Heard heard = hear(save("cut", bytes), (Route)(i % ROUTES));
        if (heard.ok != format->hides_cuts || heard.count < COUNT / 2 || heard.count > COUNT * 0.9)
            fail_msg("%s: %zu samples, '%s'", format->name, heard.count, heard.error.message);
        const char *time = strstr(heard.error.message, "breaks off at ");
        assert_true(heard.ok || fabs(strtod(time + 14, NULL) - (double)heard.count / RATE) < 0.01);
        heard.count -= format->padding;
        assert_clear(format, heard, 0);
        free(heard.samples);
        if (!format->hides_cuts) assert_refused(hear_from("cut", FROM_FILE, 3.9), "breaks off");
    }
}

TEST(a_cut_header_is_refused)
{
    for (size_t i = 0; i < COUNT_OF(formats) * ROUTES; i++) {
        Buffer bytes = load(formats[i / ROUTES].name);
        buffer_truncate(&bytes, 20);
        Heard heard = hear(save("cut", bytes), (Route)(i % ROUTES));
        if (heard.ok || heard.count) fail_msg("%s was accepted", formats[i / ROUTES].name);
        free(heard.samples);
    }
}

TEST(damage_in_the_middle_is_reported)
{
    static const char *const names[] = {"a.flac", "streamed.flac", "a.ogg", "opus.wav", "a.mp3"};
    for (size_t i = 0; i < COUNT_OF(names) * ROUTES; i++) {
        Buffer bytes = load(names[i / ROUTES]);
        memset(bytes.data + bytes.size * 2 / 3, 0, bytes.size / 10);
        Heard heard = hear(save("damaged", bytes), (Route)(i % ROUTES));
        assert_true(heard.count > COUNT / 3);
        assert_true(clarity(heard.samples, COUNT / 3, 0) > 15);
        assert_refused(heard, "breaks off");
    }
}

static Buffer join(Buffer first, Buffer second)
{
    buffer_append(&first, second.data, second.size);
    buffer_free(&second);
    return first;
}

TEST(joined_recordings_are_all_read)
{
    static const char *const pairs[][2] = {
        {"s16.wav", "ulaw.wav"}, {"a.ogg", "opus.wav"}, {"a.ogg", "a.ogg"}, {"vbr.mp3", "a.mp3"}};
    for (size_t i = 0; i < COUNT_OF(pairs) * ROUTES; i++) {
        const char *const *pair = pairs[i / ROUTES];
        save("joined", join(load(pair[0]), load(pair[1])));
        Heard heard = hear_from("joined", (Route)(i % ROUTES), SECONDS + 1);
        assert_ok(heard.ok, heard.error);
        bool padded = strstr(pair[0], "mp3");
        assert_in_range(heard.count, COUNT - RATE, COUNT - RATE + (padded ? 4000 : 0));
        assert_true(padded || clarity(heard.samples, heard.count, 1) > 15);
        free(heard.samples);
    }
}

static Buffer tag(const char *start, size_t start_size, size_t size)
{
    Buffer bytes = {0};
    memset(buffer_extend(&bytes, size), 0, size);
    memcpy(bytes.data, start, start_size);
    return bytes;
}

TEST(tags_around_the_audio_change_nothing)
{
    static const char *const names[] = {"a.mp3", "a.flac", "a.ogg", "s16.wav"};
    for (size_t i = 0; i < COUNT_OF(names) * ROUTES; i++) {
        Buffer picture = tag("ID3\3\0\0\0\x10\0\0", 10, 10 + (1 << 18));
        save("tagged", join(join(picture, load(names[i / ROUTES])), tag("TAG", 3, 128)));
        assert_tone(names[i / ROUTES], hear("tagged", (Route)(i % ROUTES)), COUNT, 15);
    }
}

TEST(mp3_may_start_within_a_frame)
{
    Buffer bytes = load("vbr.mp3");
    buffer_consume(&bytes, 700);
    Heard heard = hear(save("piece", bytes), FROM_PIPE);
    assert_ok(heard.ok, heard.error);
    assert_in_range(heard.count, COUNT * 9 / 10, COUNT + 1152);
    free(heard.samples);
}

TEST(opus_may_have_uneven_timestamps)
{
    for (Route route = 0; route < ROUTES; route++)
        assert_tone("uneven.opus", hear("uneven.opus", route), COUNT, 15);
}

TEST(unfinished_compressed_wav_is_whole)
{
    Buffer bytes = load("ima.wav");
    set_size(&bytes, (size_t)((char *)memmem(bytes.data, bytes.size, "data", 4) + 4 - bytes.data),
             0);
    assert_whole_from(&(Format){save("unfinished", bytes), "", 25, 0, 2048, true}, FROM_FILE, 0);
}

TEST(sphere_states_its_length)
{
    static const char header[] =
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_rate -i 16000\nsample_n_bytes -i 2\n"
        "sample_byte_format -s2 01\nsample_coding -s3 pcm\nsample_count -i 16000\nend_head\n";
    for (int count = RATE - 1; count <= RATE; count++) {
        Buffer bytes = tag(header, sizeof header, 1024);
        for (int i = 0; i < count; i++)
            put_integer(&bytes, lround(tone((double)i / RATE) * 32768), 2);
        Heard heard = hear(save("a.sph", bytes), FROM_FILE);
        if (count == RATE) assert_tone("a.sph", heard, RATE, 80);
        if (count < RATE) assert_refused(heard, "breaks off at 1.00 s");
    }
}

TEST(text_is_not_audio)
{
    /* A UTF-16 byte-order mark has the bits that begin an MPEG frame. */
    Buffer bytes = tag("\xff\xfe", 2, 2);
    for (int i = 0; i < 2000; i++) buffer_append(&bytes, "H\0i\0", 4);
    assert_refused(hear(save("notes.mp3", bytes), FROM_FILE), "not audio");
}

typedef struct {
    pthread_t thread;
    const char *path;
    Heard heard;
} Listener;

static void *listen_once(void *user)
{
    Listener *listener = user;
    listener->heard = hear_path(listener->path, 0, 333);
    return NULL;
}

TEST(threads_hear_the_same)
{
    Listener listeners[COUNT_OF(formats)];
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        listeners[i].path = scratch_path(formats[i].name);
        pthread_create(&listeners[i].thread, NULL, listen_once, &listeners[i]);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        pthread_join(listeners[i].thread, NULL);
        Heard alone = hear_path(listeners[i].path, 0, 5000), together = listeners[i].heard;
        assert_ok(together.ok, together.error);
        assert_int_equal(together.count, alone.count);
        assert_memory_equal(together.samples, alone.samples, alone.count * sizeof(float));
        free(alone.samples);
        free(together.samples);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_comes_out_whole),
        cmocka_unit_test(a_header_gives_the_duration),
        cmocka_unit_test(each_seeks_to_the_sample),
        cmocka_unit_test(a_cut_file_gives_its_start_and_the_time),
        cmocka_unit_test(a_cut_header_is_refused),
        cmocka_unit_test(damage_in_the_middle_is_reported),
        cmocka_unit_test(joined_recordings_are_all_read),
        cmocka_unit_test(tags_around_the_audio_change_nothing),
        cmocka_unit_test(mp3_may_start_within_a_frame),
        cmocka_unit_test(opus_may_have_uneven_timestamps),
        cmocka_unit_test(unfinished_compressed_wav_is_whole),
        cmocka_unit_test(sphere_states_its_length),
        cmocka_unit_test(text_is_not_audio),
        cmocka_unit_test(threads_hear_the_same),
    };
    return cmocka_run_group_tests(tests, encode_all, NULL);
}
