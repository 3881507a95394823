/* Makes recordings of a known sound, and reads them back. */
#ifndef ASR_TESTS_FRONTEND_RECORDINGS_H
#define ASR_TESTS_FRONTEND_RECORDINGS_H

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "frontend/audio/audio.h"
#include "tests/support/testing.h"

enum { RATE = ASR_SAMPLE_RATE, WAV_HEADER = 44 };

/* A rising tone, so that a shift in time shows. */
static inline double tone(double seconds)
{
    return 0.4 * sin(2 * M_PI * (300 + 15 * seconds) * seconds);
}

static inline void put_integer(Buffer *bytes, uint64_t value, int size)
{
    for (int i = 0; i < size; i++) buffer_append(bytes, &(uint8_t){value >> 8 * i & 0xff}, 1);
}

static inline void set_size(Buffer *bytes, size_t offset, uint32_t value)
{
    for (int i = 0; i < 4; i++) bytes->data[offset + i] = (char)(value >> 8 * i);
}

typedef struct {
    int tag, channels, rate, bits, sample_bytes;
} WavFormat;

static inline Buffer wav_header(WavFormat format, size_t frames)
{
    Buffer bytes = {0};
    size_t frame_bytes = (size_t)format.channels * format.sample_bytes;
    buffer_append_text(&bytes, "RIFF");
    put_integer(&bytes, WAV_HEADER - 8 + frames * frame_bytes, 4);
    buffer_append_text(&bytes, "WAVEfmt ");
    put_integer(&bytes, 16, 4);
    put_integer(&bytes, format.tag, 2);
    put_integer(&bytes, format.channels, 2);
    put_integer(&bytes, format.rate, 4);
    put_integer(&bytes, format.rate * frame_bytes, 4);
    put_integer(&bytes, frame_bytes, 2);
    put_integer(&bytes, format.bits, 2);
    buffer_append_text(&bytes, "data");
    put_integer(&bytes, frames * frame_bytes, 4);
    return bytes;
}

/* The tone in floating point, with a gain for each channel. */
static inline Buffer tone_wav(int rate, double seconds, int channels, const double *gains)
{
    size_t frames = (size_t)(rate * seconds);
    Buffer bytes = wav_header((WavFormat){3, channels, rate, 32, 4}, frames);
    for (size_t i = 0; i < frames; i++) {
        double value = tone((double)i / rate);
        for (int c = 0; c < channels; c++)
            buffer_append(&bytes, &(float){(float)(value * gains[c])}, sizeof(float));
    }
    return bytes;
}

static inline Buffer mono_wav(double seconds)
{
    return tone_wav(RATE, seconds, 1, (double[]){1});
}

/* Frees the bytes, and returns the name. */
static inline const char *save(const char *name, Buffer bytes)
{
    FILE *stream = fopen(scratch_path(name), "wb");
    assert_int_equal(fwrite(buffer_text(&bytes), 1, bytes.size, stream), bytes.size);
    fclose(stream);
    buffer_free(&bytes);
    return name;
}

static inline Buffer load(const char *name)
{
    Error error;
    Buffer bytes = {0};
    assert_ok(file_read(scratch_path(name), 1 << 28, &bytes, &error), error);
    return bytes;
}

static inline void shell(const char *command)
{
    Run run = run_shell("%s", command);
    if (run.status) fail_msg("%s: %s", command, run.err);
}

typedef struct {
    bool ok;
    Error error;
    double duration;
    size_t count;
    float *samples; /* the caller's to free */
} Heard;

/* Asserts nothing, so that any thread may call it. */
static inline Heard hear_path(const char *path, double start, size_t chunk)
{
    Heard heard = {0};
    Buffer samples = {0};
    AudioReader *reader = audio_open(path, &heard.error);
    heard.ok = reader && (start == 0 || audio_seek(reader, start, &heard.error));
    for (size_t count = 1; heard.ok && count; heard.count += count) {
        float *room = buffer_extend(&samples, chunk * sizeof(float));
        heard.ok = audio_read(reader, room, chunk, &count, &heard.error);
        buffer_truncate(&samples, (heard.count + count) * sizeof(float));
    }
    heard.duration = reader ? audio_duration(reader) : 0;
    heard.samples = (float *)samples.data;
    audio_close(reader);
    return heard;
}

typedef enum { FROM_FILE, FROM_PIPE, ROUTES } Route;

static inline uint64_t open_descriptors(void)
{
    uint64_t set = 0;
    for (int i = 0; i < 64; i++) set |= (uint64_t)(fcntl(i, F_GETFD) >= 0) << i;
    return set;
}

/* Reads a scratch file, and checks that nothing is printed and no child or descriptor is left. */
static inline Heard hear_from(const char *name, Route route, double start)
{
    const char *path = scratch_path(name);
    char command[256], pipe_path[32];
    int saved = dup(STDERR_FILENO);
    int printed = open(scratch_path("printed"), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    uint64_t descriptors = open_descriptors();
    snprintf(command, sizeof command, "/bin/cat '%s' 2>/dev/null", path);
    FILE *pipe = route == FROM_PIPE ? popen(command, "re") : NULL;
    if (pipe) snprintf(pipe_path, sizeof pipe_path, "/dev/fd/%d", fileno(pipe));
    dup2(printed, STDERR_FILENO);
    Heard heard = hear_path(pipe ? pipe_path : path, start, 5000);
    dup2(saved, STDERR_FILENO);
    if (pipe) pclose(pipe);
    assert_int_equal(open_descriptors(), descriptors);
    assert_int_equal(lseek(printed, 0, SEEK_END), 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    close(printed);
    close(saved);
    if (!heard.ok) assert_contains(heard.error.message, pipe ? pipe_path : path);
    return heard;
}

static inline Heard hear(const char *name, Route route)
{
    return hear_from(name, route, 0);
}

/* How many decibels the difference from the tone lies below it, in samples that should begin at
 * `start` seconds. The ends, where filters ring, are left out. */
static inline double clarity(const float *samples, size_t count, double start)
{
    double signal = 0, noise = 1e-20;
    for (size_t i = 400; i + 400 < count; i++) {
        double expected = tone(start + (double)i / RATE);
        signal += expected * expected;
        noise += (samples[i] - expected) * (samples[i] - expected);
    }
    return 10 * log10(signal / noise);
}

/* These two free what was heard. */
static inline void assert_tone(const char *name, Heard heard, size_t count, double decibels)
{
    if (!heard.ok) fail_msg("%s: %s", name, heard.error.message);
    double found = clarity(heard.samples, heard.count, 0);
    if (heard.count != count || !(found >= decibels))
        fail_msg("%s: %zu samples at %.1f dB", name, heard.count, found);
    free(heard.samples);
}

static inline void assert_refused(Heard heard, const char *cause)
{
    assert_false(heard.ok);
    assert_contains(heard.error.message, cause);
    free(heard.samples);
}

/* Hides ffmpeg until it is called again with true. */
static inline void offer_ffmpeg(bool offered)
{
    static char *original;
    if (!original) original = strdup(getenv("PATH"));
    setenv("PATH", offered ? original : scratch_path("no-programs"), 1);
}

#endif
