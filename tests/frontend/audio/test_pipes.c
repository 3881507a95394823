/* Input that arrives slowly, or never. */
#include <signal.h>
#include <sys/time.h>

#include "frontend/audio/source.h"
#include "tests/frontend/audio/recordings.h"

enum { TENTH = RATE / 10, TENTH_BYTES = TENTH * sizeof(float) };

static int writer = -1;

static void send_bytes(const char *bytes, size_t size)
{
    assert_int_equal(write(writer, bytes, size), size);
}

/* Makes standard input a pipe that holds these bytes and stays open. */
static void begin_input(const char *bytes, size_t size)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    if (writer >= 0) close(writer);
    writer = ends[1];
    send_bytes(bytes, size);
}

static void end_input(void)
{
    close(writer);
    writer = -1;
}

static void ignore_signal(int number)
{
    (void)number;
}

/* The signal repeats, in case one comes before the wait has begun. */
static void send_signals(bool on)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    struct timeval period = {0, on ? 20000 : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static int encode_all(void **state)
{
    (void)state;
    save("tone.wav", mono_wav(6));
    shell("ffmpeg -v error -i tone.wav -sample_fmt s16 a.flac a.mp3 a.ogg a.opus a.webm"
          " -t 1 a.m4a -t 1 a.aiff");
    return 0;
}

TEST(a_slow_pipe_gives_what_has_come)
{
    Error error;
    float samples[RATE];
    size_t count = 0;
    Buffer wav = mono_wav(0.35);
    begin_input(wav.data, WAV_HEADER + 100);
    AudioReader *reader = audio_open("-", &error);
    assert_ok(reader, error);
    assert_false(audio_ready(reader));

    send_bytes(wav.data + WAV_HEADER + 100, (size_t)2 * TENTH_BYTES);
    assert_true(audio_ready(reader));
    assert_ok(audio_read(reader, samples, RATE, &count, &error), error);
    assert_int_equal(count, 2 * TENTH);
    assert_false(audio_ready(reader));
    assert_false(audio_seek(reader, 0.3, &error));

    size_t sent = WAV_HEADER + 100 + 2 * TENTH_BYTES;
    send_bytes(wav.data + sent, wav.size - sent);
    end_input();
    assert_true(audio_ready(reader));
    assert_ok(audio_read(reader, samples + count, RATE - count, &count, &error), error);
    assert_int_equal(count, TENTH * 3 / 2);
    assert_memory_equal(samples, wav.data + WAV_HEADER, wav.size - WAV_HEADER);
    audio_close(reader);
    buffer_free(&wav);
}

TEST(compressed_audio_flows_before_the_pipe_closes)
{
    static const char *const names[] = {"a.flac", "a.mp3", "a.ogg", "a.opus"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Error error;
        Buffer bytes = load(names[i]);
        begin_input(bytes.data, bytes.size * 9 / 10);
        buffer_free(&bytes);
        AudioReader *reader = audio_open("-", &error);
        assert_ok(reader, error);
        float samples[TENTH];
        size_t count = 0, total = 0;
        /* A read that waited although the reader was ready would be interrupted. */
        send_signals(true);
        for (; audio_ready(reader); total += count)
            assert_ok(audio_read(reader, samples, TENTH, &count, &error), error);
        bool ok = true;
        for (; ok; total += count) ok = audio_read(reader, samples, TENTH, &count, &error);
        send_signals(false);
        assert_int_equal(error.status, ASR_ERROR_CANCELLED);
        assert_in_range(total, 3 * RATE, 6 * RATE);
        audio_close(reader);
    }
}

static void assert_interrupted(const char *path)
{
    send_signals(true);
    Heard heard = hear_path(path, 0, TENTH);
    send_signals(false);
    assert_int_equal(heard.error.status, ASR_ERROR_CANCELLED);
    assert_refused(heard, "interrupted");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(a_signal_ends_any_wait)
{
    static const char *const names[] = {"tone.wav", "a.flac", "a.mp3",  "a.ogg",
                                        "a.opus",   "a.m4a",  "a.aiff", "a.webm"};
    for (size_t i = 0; i < COUNT_OF(names) * 2; i++) {
        Buffer bytes = load(names[i / 2]);
        begin_input(bytes.data, i % 2 ? 40 : 4000);
        buffer_free(&bytes);
        assert_interrupted("-");
    }
    assert_int_equal(mkfifo(scratch_path("no-writer"), 0600), 0);
    assert_interrupted(scratch_path("no-writer"));
}

TEST(standard_input_is_read_from_where_it_stands)
{
    shell("printf skip | cat - tone.wav >offset");
    int file = open(scratch_path("offset"), O_RDONLY);
    lseek(file, 4, SEEK_SET);
    dup2(file, STDIN_FILENO);
    close(file);
    assert_tone("offset", hear_path("-", 0, TENTH), (size_t)6 * RATE, 120);
    assert_refused(hear_path("-", 0, TENTH), "standard input: empty");
}

/* Holding it all would pass the limit on a pipe's header. */
TEST(a_long_pipe_is_not_held_in_memory)
{
    size_t frames = (size_t)(SOURCE_MAX_HELD_MIB + 8) << 18;
    save("header", wav_header((WavFormat){3, 1, RATE, 32, 4}, frames));
    assert_int_equal(truncate(scratch_path("header"), (off_t)(WAV_HEADER + frames * 4)), 0);
    Heard heard = hear_from("header", FROM_PIPE, (double)frames / RATE - 1);
    assert_ok(heard.ok, heard.error);
    assert_int_equal(heard.count, RATE);
    free(heard.samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_pipe_gives_what_has_come),
        cmocka_unit_test(compressed_audio_flows_before_the_pipe_closes),
        cmocka_unit_test(a_signal_ends_any_wait),
        cmocka_unit_test(standard_input_is_read_from_where_it_stands),
        cmocka_unit_test(a_long_pipe_is_not_held_in_memory),
    };
    return cmocka_run_group_tests(tests, encode_all, NULL);
}
