#include "data/corpus/excerpt.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "frontend/audio/audio.h"
#include "frontend/audio/sniff.h"

enum {
    TAIL = ASR_SAMPLE_RATE / 50,
    OVERSHOOT = ASR_SAMPLE_RATE / 2, /* by which a row's end, being rounded, may pass the file's */
    DRIFT = ASR_SAMPLE_RATE / 10,    /* between the lengths that seeking and decoding give */
};

/* In seconds. Transcribing loses nothing by an end that is a little late, as subtitles' often are,
 * and a duration may be rounded or come from an inexact header. */
#define LOOSE_SLACK 2.0

static size_t samples_in(double seconds)
{
    return (size_t)llround(seconds * ASR_SAMPLE_RATE);
}

static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool select_channel(const Utterance *row, AudioReader *reader, Error *error)
{
    int count = audio_channels(reader);
    if (row->channel == CHANNEL_UNKNOWN ? count == 1 : row->channel <= count)
        return row->channel <= 0 || audio_select_channel(reader, row->channel, error);
    return FAIL(error, ASR_ERROR_FORMAT,
                "%s: has %d channel%s, and the row's 'channel' is not %s; give a number from 1, "
                "or rename the column if it does not choose one",
                row->audio, count, count == 1 ? "" : "s", count == 1 ? "that one" : "one of them");
}

/* Training cannot say which track it took, and has no speech detector, so it takes none on trust.
 */
static AudioReader *open_row(const Utterance *row, Error *error)
{
    if (is_stream(row->audio)) {
        error_set(error, ASR_ERROR_FILE,
                  "%s: a pipe or device, which cannot be read in every epoch; save it as a file",
                  row->audio);
        return NULL;
    }
    AudioReader *reader = audio_open_track(
        row->audio, (TrackWish){row->track, row->language, .must_match = true}, error);
    if (!reader || select_channel(row, reader, error)) return reader;
    audio_close(reader);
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

/* `length` is 0 if it is unknown. */
static bool fail_beyond(const Utterance *row, double length, Error *error)
{
    bool bounded = !isnan(row->end);
    char known[32] = " end";
    if (length > 0) snprintf(known, sizeof known, "%s, %.2f s", bounded ? "" : " end", length);
    return FAIL(error, ASR_ERROR_FORMAT,
                "%s: the %s, %.10g s, is beyond the recording's%s; correct '%s', or, if the times "
                "are not seconds, put their unit in the names, as in start_ms and end_ms",
                row->audio, bounded ? "end" : "start", bounded ? row->end : row->start, known,
                row->time_column ? row->time_column : "end");
}

/* A header may understate the length, so only the audio condemns a row. */
static bool check_reach(const Utterance *row, AudioReader *reader, double slack, Error *error)
{
    double claimed = audio_duration(reader), last = fmax(row->start, row->end - slack);
    if (last <= claimed) return true;
    size_t count = 0;
    if (!read_from(reader, last, NULL, 1, &count, error) && error->status != ASR_ERROR_FORMAT)
        return false;
    return count || fail_beyond(row, claimed, error);
}

/* Ten times the length is the length in some smaller unit. */
static bool suits_duration(const Utterance *row, double length)
{
    return !row->whole || fabs(row->whole - length) <= fmax(LOOSE_SLACK, length / 10) ||
           row->whole >= 10 * length;
}

static bool check_duration(const Utterance *row, size_t samples, Error *error)
{
    double length = (double)samples / ASR_SAMPLE_RATE;
    return suits_duration(row, length) ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: lasts %.2f s, but the row's '%s' is %.10g s; add a column 'start' if a part "
                "is meant, or else correct or remove the duration",
                row->audio, length, row->time_column, row->whole);
}

bool excerpt_check(const Utterance *row, Error *error)
{
    if ((!row->time_column && !row->channel) || is_stream(row->audio)) return true;
    AudioReader *reader = audio_open_track(row->audio, (TrackWish){.named = row->track}, error);
    if (!reader) return false;
    /* The job may hear another track, but hardly one that is twice as long. */
    if (audio_track(reader) && !row->track) {
        bool reaches =
            isnan(row->end) ||
            check_reach(
                &(Utterance){.audio = row->audio, .end = row->end, .time_column = row->time_column},
                reader, fmax(LOOSE_SLACK, row->end / 2), error);
        audio_close(reader);
        return reaches;
    }
    bool ok = select_channel(row, reader, error) && check_reach(row, reader, LOOSE_SLACK, error);
    double claimed = audio_duration(reader);
    size_t samples = 0;
    if (ok && row->whole && !(claimed > 0 && suits_duration(row, claimed))) {
        /* Damage is for the transcription to report, after the words that come before it. */
        ok = read_from(reader, 0, NULL, SIZE_MAX, &samples, error)
                 ? check_duration(row, samples, error)
                 : error->status != ASR_ERROR_CANCELLED;
    }
    audio_close(reader);
    return ok;
}

/* Milliseconds are whole numbers, and hardly ever make a row shorter than this. */
enum { FEWEST_MILLISECONDS = 100 };

bool excerpts_check_unit(const Manifest *manifest, Error *error)
{
    const Utterance *latest = NULL;
    for (size_t i = 0; i < manifest->count; i++) {
        const Utterance *row = &manifest->rows[i];
        if (isnan(row->end)) continue;
        if (row->end != floor(row->end) || row->end - row->start < FEWEST_MILLISECONDS) return true;
        if (!latest || row->end > latest->end) latest = row;
    }
    Error ignored;
    AudioReader *reader = latest ? open_row(latest, &ignored) : NULL;
    bool ok = !reader || check_reach(latest, reader, latest->end / 2, error);
    if (!ok) error_prefix(error, "%s:%zu", latest->file, latest->line);
    audio_close(reader);
    return ok;
}

static bool measure(const Utterance *row, size_t most, bool thorough, size_t *length, Error *error)
{
    AudioReader *reader = open_row(row, error);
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
    return fail_beyond(row, row->start + (double)*length / ASR_SAMPLE_RATE, error);
}

/* Times in another unit first show as a row that is too long, or starts too late. */
static bool blame_times(const Utterance *row, Error *error)
{
    Error cause;
    AudioReader *reader = row->time_column ? open_row(row, &cause) : NULL;
    bool blamed = reader && !check_reach(row, reader, LOOSE_SLACK, &cause);
    if (blamed) *error = cause;
    audio_close(reader);
    return blamed;
}

bool excerpt_measure(const Utterance *row, size_t most, bool thorough, size_t *length, Error *error)
{
    /* A header may overstate the length harmlessly, so only decoding condemns a file. */
    bool ok = (!thorough && measure(row, most, false, length, error)) ||
              measure(row, most, true, length, error);
    if (ok && *length <= most) {
        ok = check_duration(row, *length, error);
    } else if (ok || error->status == ASR_ERROR_FORMAT) {
        ok = !blame_times(row, error) && ok;
    }
    if (!ok) error_prefix(error, "%s:%zu", row->file, row->line);
    return ok;
}

bool excerpt_read(const Utterance *row, float *samples, size_t length, Error *error)
{
    AudioReader *reader = open_row(row, error);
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

bool excerpt_file_is_recording(const char *path)
{
    return sniff_recording(path);
}
