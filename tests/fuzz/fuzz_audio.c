/* Any bytes, as a file and as a pipe, give finite samples or an error. */
#include <math.h>
#include <string.h>

#include "frontend/audio/audio.h"
#include "frontend/audio/part.h"
#include "frontend/audio/sniff.h"
#include "tests/fuzz/input.h"

enum { PIPE_CAPACITY = 1 << 16, MAX_READS = 4 };

/* libsndfile does not free the decoder of a Vorbis header that it refuses. */
const char *lsan_suppressions(void) __asm__("__lsan_default_suppressions");
__attribute__((visibility("default"))) const char *lsan_suppressions(void)
{
    return "leak:libvorbis.so";
}

static void listen_to(const char *path, double start)
{
    static float samples[4000];
    Error error = {0};
    AudioReader *reader = audio_open(path, &error);
    bool ok = reader && audio_seek(reader, start, &error);
    size_t count = 1;
    /* A few bytes can stand for hours of silence. */
    for (int reads = 0; ok && count && reads < MAX_READS; reads++) {
        ok = audio_read(reader, samples, sizeof samples / sizeof *samples, &count, &error);
        for (size_t i = 0; i < count; i++) {
            if (!isfinite(samples[i])) abort();
        }
    }
    if (!ok && (error.status == ASR_OK || !error.message[0])) abort();
    audio_close(reader);
}

/* The framing of every container is followed, including those that only ffmpeg decodes. */
static void split(const char *path)
{
    Source source;
    Error error;
    if (!source_open(&source, path, &error)) abort();
    for (int64_t start = 0, next = 1; next; start = next) {
        AudioPart part = part_start(&source, start);
        next = part_finish(&part, &source);
        if (next && (next <= start || next >= source.size)) abort();
    }
    source_close(&source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *file = fuzz_file("audio", data, size);
    /* ffmpeg is not ours to fuzz, and takes a thousand times as long to start. */
    static char *programs;
    if (!programs) programs = strdup(getenv("PATH"));
    setenv("PATH", fuzz_folder(), 1);
    sniff_recording(file);
    split(file);
    listen_to(file, size % 2 ? 0.002 : 0);

    int ends[2];
    if (size <= PIPE_CAPACITY && pipe(ends) == 0) {
        if (write(ends[1], data, size) != (ssize_t)size) abort();
        close(ends[1]);
        char path[32];
        snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
        listen_to(path, 0);
        close(ends[0]);
    }
    setenv("PATH", programs, 1);
    return 0;
}
