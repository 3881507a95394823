#include "data/excerpt.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "frontend/audio.h"

enum {
    TAIL = ASR_SAMPLE_RATE / 50,
    OVERSHOOT = ASR_SAMPLE_RATE / 2, /* by which a row's end, being rounded, may pass the file's */
    DRIFT = ASR_SAMPLE_RATE / 10,    /* between the lengths that seeking and decoding give */
};

static size_t samples_in(double seconds)
{
    return (size_t)llround(seconds * ASR_SAMPLE_RATE);
}

static AudioReader *open_file(const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        return audio_open(path, error);
    error_set(error, ASR_ERROR_FILE,
              "%s: a pipe or device, which cannot be read in every epoch; save it as a file", path);
    return NULL;
}

/* Reads up to `most`, and discards them if `samples` is NULL. */
static bool read_from(AudioReader *reader, double seconds, float *samples, size_t most,
                      size_t *count, Error *error)
{
    float discarded[1024];
    *count = 0;
    if (seconds > 0 && !audio_seek(reader, seconds, error)) return false;
    for (size_t got = 1; got && *count < most; *count += got) {
        size_t wanted = most - *count;
        if (!samples && wanted > COUNT_OF(discarded)) wanted = COUNT_OF(discarded);
        if (!audio_read(reader, samples ? samples + *count : discarded, wanted, &got, error))
            return false;
    }
    return true;
}

static bool measure(const Utterance *row, size_t most, bool thorough, size_t *length, Error *error)
{
    AudioReader *reader = open_file(row->audio, error);
    if (!reader) return false;
    bool bounded = !isnan(row->end);
    size_t wanted = bounded ? samples_in(row->end - row->start) : SIZE_MAX;
    size_t limit = wanted <= most ? wanted : most + 1;
    size_t claimed = samples_in(fmax(audio_duration(reader) - row->start, 0));
    if (claimed > limit) claimed = limit;
    size_t skipped = thorough || claimed < TAIL ? 0 : claimed - TAIL;
    bool ok = read_from(reader, row->start + (double)skipped / ASR_SAMPLE_RATE, NULL,
                        limit - skipped, length, error);
    audio_close(reader);
    *length += skipped;
    if (!ok || !bounded || *length > most || *length + OVERSHOOT >= wanted) return ok;
    return FAIL(error, ASR_ERROR_FORMAT,
                "%s: the end, %g s, is beyond the recording's, %.2f s; correct it", row->audio,
                row->end, row->start + (double)*length / ASR_SAMPLE_RATE);
}

bool excerpt_measure(const Utterance *row, size_t most, bool thorough, size_t *length, Error *error)
{
    /* A header may overstate the length harmlessly, so only decoding condemns a file. */
    if (!thorough && measure(row, most, false, length, error)) return true;
    if (measure(row, most, true, length, error)) return true;
    error_prefix(error, "%s:%zu", row->file, row->line);
    return false;
}

bool excerpt_read(const Utterance *row, float *samples, size_t length, Error *error)
{
    AudioReader *reader = open_file(row->audio, error);
    size_t count = 0;
    bool ok = reader && read_from(reader, row->start, samples, length, &count, error);
    audio_close(reader);
    if (ok && count + DRIFT < length) {
        ok =
            FAIL(error, ASR_ERROR_FORMAT,
                 "%s: shorter than when it was checked; restore it, or remove the row", row->audio);
    }
    if (ok) memset(samples + count, 0, (length - count) * sizeof *samples);
    if (!ok) error_prefix(error, "%s:%zu", row->file, row->line);
    return ok;
}
