/* Blocks of 0.1 s go from a decoder through the level guard, the downmix and the resampler. */
#include "frontend/audio.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/downmix.h"
#include "frontend/ffmpeg.h"
#include "frontend/mpeg.h"
#include "frontend/ogg_opus.h"
#include "frontend/resampler.h"
#include "frontend/sound_file.h"

enum { BLOCKS_PER_SECOND = 10 };

#define LONGEST_SECONDS 1e7 /* of a believable claim */
#define HEADROOM 8.0F       /* floating-point audio may pass full scale, but not by more */

struct AudioReader {
    char *name;
    Source source;
    Decoder *decoder;
    double duration;
    bool started, ended;
    Error failure; /* reported once `output` is empty */

    /* A stretch is a part of the recording with one rate and channel count. */
    double stretch_start; /* in seconds */
    int64_t frame;        /* the next of the stretch */
    int rate;
    float gain;
    int channel; /* the only one wanted, from 1; or 0 */
    Downmix mix;
    soxr_t resampler; /* NULL at 16 kHz */
    float *block;     /* [block_frames][channels] */
    size_t block_frames;

    Buffer output; /* of floats */
};

static Decoder *open_decoder(Source *source, int64_t offset, Error *error)
{
    Container container;
    if (!container_identify(source, offset, &container, error)) return NULL;
    ContainerKind kind = container.kind;
    if ((kind == CONTAINER_MP4 || kind == CONTAINER_SNDFILE) && !source_spool(source, error))
        return NULL;
    if (kind == CONTAINER_SNDFILE) container_settle_end(source, &container);
    if (kind == CONTAINER_MPEG) return mpeg_open(source, &container, error);
    if (kind == CONTAINER_MP4) return ffmpeg_open(source, "cannot read this MP4 file", error);
    if (kind == CONTAINER_UNKNOWN)
        return ffmpeg_open(source, "not audio in a supported format", error);

    Decoder *decoder = kind == CONTAINER_OPUS ? ogg_opus_open(source, &container, error)
                                              : sound_file_open(source, &container, error);
    if (decoder || kind == CONTAINER_SAMPLES || offset || source->failure.status) return decoder;
    /* These containers can also hold codecs that only ffmpeg has. */
    Error refusal = *error;
    return ffmpeg_open(source, refusal.message, error);
}

static double seconds_decoded(const AudioReader *reader)
{
    return reader->stretch_start + (reader->frame ? (double)reader->frame / reader->rate : 0);
}

static bool begin_stretch(AudioReader *reader, Error *error)
{
    int rate = reader->decoder->rate, channels = reader->decoder->channels;
    if (!decoder_check_format(rate, channels, error)) return false;
    reader->stretch_start = seconds_decoded(reader);
    reader->frame = 0;
    reader->rate = rate;
    reader->gain = 1;
    reader->mix = (Downmix){.channels = channels};
    reader->block_frames = (size_t)rate / BLOCKS_PER_SECOND;
    free(reader->block);
    reader->block = allocate(reader->block_frames * (size_t)channels, sizeof(float), error);
    if (!reader->block) return false;
    if (rate == ASR_SAMPLE_RATE) return true;
    reader->resampler = resampler_create(rate);
    return reader->resampler || FAIL_MEMORY(error);
}

/* NULL samples flush the resampler. */
static void resample(AudioReader *reader, const float *samples, size_t count)
{
    if (!reader->resampler) {
        buffer_append(&reader->output, samples, count * sizeof *samples);
        return;
    }
    float made[4096];
    for (size_t made_count = 1; count || made_count;) {
        size_t used = 0;
        if (soxr_process(reader->resampler, samples, count, &used, made, COUNT_OF(made),
                         &made_count)) {
            reader->output.failed = true;
            return;
        }
        buffer_append(&reader->output, made, made_count * sizeof *made);
        if (samples) samples += used;
        count -= used;
    }
}

static void end_stretch(AudioReader *reader)
{
    if (!reader->resampler) return;
    resample(reader, NULL, 0);
    soxr_delete(reader->resampler);
    reader->resampler = NULL;
}

/* Returns how many frames come before the first that is not finite, and brings them within the
 * headroom. Stray peaks are clipped. A block that is mostly beyond it shows that the floats are on
 * the scale of integers, as some programs save them. */
static size_t guard_level(AudioReader *reader, size_t frames)
{
    float *samples = reader->block, peak = 0;
    size_t channels = (size_t)reader->mix.channels, count = 0, loud = 0;
    for (; count < frames * channels && isfinite(samples[count]); count++) {
        float size = fabsf(samples[count]);
        peak = size > peak ? size : peak;
        loud += size * reader->gain > HEADROOM;
    }
    if (loud > frames / 2) reader->gain = 1 / fmaxf(32768, peak);
    for (size_t i = 0; (loud || reader->gain != 1) && i < count; i++)
        samples[i] = fmaxf(-HEADROOM, fminf(samples[i] * reader->gain, HEADROOM));
    return count / channels;
}

/* A later stretch may lack it. */
static void pick_channel(AudioReader *reader, size_t frames)
{
    size_t channels = (size_t)reader->mix.channels, wanted = (size_t)reader->channel - 1;
    for (size_t i = 0; i < frames; i++)
        reader->block[i] = wanted < channels ? reader->block[i * channels + wanted] : 0;
}

static bool open_next_recording(AudioReader *reader, Error *error)
{
    Decoder *next = open_decoder(&reader->source, reader->decoder->next, error);
    if (!next) return false;
    reader->decoder->close(reader->decoder);
    reader->decoder = next;
    return true;
}

static void record_break(AudioReader *reader, const Error *cause)
{
    reader->ended = true;
    reader->failure = *cause;
    if (cause->status != ASR_ERROR_CANCELLED)
        error_prefix(&reader->failure, "breaks off at %.2f s", seconds_decoded(reader));
    error_prefix(&reader->failure, "%s", reader->name);
}

/* Decodes up to a block, into the output if it is to be kept. */
static void advance(AudioReader *reader, size_t wanted, bool keep)
{
    Error error;
    size_t count = 0;
    Decoded result = reader->decoder->read(reader->decoder, reader->block, wanted, &count, &error);
    if (keep) {
        size_t finite = guard_level(reader, count);
        if (finite < count) {
            error_set(&error, ASR_ERROR_FORMAT, "a sample is NaN or infinite");
            result = DECODED_BREAK;
        }
        count = finite;
        if (reader->channel) {
            pick_channel(reader, count);
        } else {
            downmix_block(&reader->mix, reader->block, count);
        }
        resample(reader, reader->block, count);
    }
    reader->frame += (int64_t)count;
    if (result != DECODED_MORE) end_stretch(reader);

    bool ok = result != DECODED_BREAK && buffer_check(&reader->output, &error);
    if (ok && result == DECODED_END && reader->decoder->next) {
        ok = open_next_recording(reader, &error);
        result = DECODED_NEW_FORMAT;
    }
    if (ok && result == DECODED_NEW_FORMAT) ok = begin_stretch(reader, &error);
    reader->ended = result == DECODED_END;
    if (!ok) record_break(reader, &error);
}

AudioReader *audio_open(const char *path, Error *error)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    AudioReader *reader = allocate(1, sizeof *reader, error);
    if (!reader) return NULL;
    if (source_open(&reader->source, path, error)) reader->name = text_format(error, "%s", name);
    if (reader->name) reader->decoder = open_decoder(&reader->source, 0, error);
    if (!reader->decoder || !begin_stretch(reader, error)) {
        error_prefix(error, "%s", name);
        audio_close(reader);
        return NULL;
    }
    double duration = reader->decoder->duration;
    reader->duration = duration > 0 && duration < LONGEST_SECONDS ? duration : 0;
    return reader;
}

int audio_channels(const AudioReader *reader)
{
    return reader->mix.channels;
}

bool audio_select_channel(AudioReader *reader, int channel, Error *error)
{
    reader->channel = channel;
    return channel <= reader->mix.channels ||
           FAIL(error, ASR_ERROR_FORMAT, "%s: has no channel %d, but only %d", reader->name,
                channel, reader->mix.channels);
}

static int64_t frames_until(const AudioReader *reader, double seconds)
{
    return llround(fmin(seconds - reader->stretch_start, 1e9) * reader->rate) - reader->frame;
}

static bool check_failure(const AudioReader *reader, Error *error)
{
    if (reader->failure.status) *error = reader->failure;
    return !reader->failure.status;
}

bool audio_seek(AudioReader *reader, double seconds, Error *error)
{
    if (reader->started || !(seconds >= 0)) {
        return FAIL(error, ASR_ERROR_USAGE, "%s: cannot seek to %g s%s", reader->name, seconds,
                    reader->started ? " once reading has begun" : "");
    }
    reader->started = true;
    /* One frame short, since only reading that frame proves that the recording gets so far. */
    int64_t frame = frames_until(reader, seconds) - 1;
    if (frame > 0 && !reader->source.is_pipe) {
        reader->ended = !reader->decoder->seek(reader->decoder, &frame, &reader->failure);
        if (reader->ended) error_prefix(&reader->failure, "%s", reader->name);
        reader->frame = frame;
    }
    for (int64_t left = 0; !reader->ended && (left = frames_until(reader, seconds)) > 0;) {
        advance(reader, left < (int64_t)reader->block_frames ? (size_t)left : reader->block_frames,
                false);
    }
    if (!reader->failure.status && frames_until(reader, seconds) > 0) {
        error_set(&reader->failure, ASR_ERROR_FORMAT,
                  "%s: the start, %g s, is beyond the end of the recording", reader->name, seconds);
    }
    return check_failure(reader, error);
}

static bool block_ready(const AudioReader *reader)
{
    return reader->ended || !reader->source.is_pipe ||
           reader->decoder->ready(reader->decoder, reader->block_frames);
}

bool audio_ready(const AudioReader *reader)
{
    return reader->output.size / sizeof(float) >= ASR_SAMPLE_RATE / BLOCKS_PER_SECOND ||
           block_ready(reader);
}

bool audio_read(AudioReader *reader, float *samples, size_t capacity, size_t *count, Error *error)
{
    reader->started = true;
    *count = 0;
    while (*count < capacity && reader->failure.status != ASR_ERROR_CANCELLED) {
        size_t taken = reader->output.size / sizeof *samples;
        if (taken > capacity - *count) taken = capacity - *count;
        if (taken) {
            memcpy(samples + *count, reader->output.data, taken * sizeof *samples);
            buffer_consume(&reader->output, taken * sizeof *samples);
            *count += taken;
        } else if (reader->ended || (*count && !block_ready(reader))) {
            break;
        } else {
            advance(reader, reader->block_frames, true);
        }
    }
    if (reader->failure.status == ASR_ERROR_CANCELLED) *count = 0;
    return *count || check_failure(reader, error);
}

double audio_duration(const AudioReader *reader)
{
    return reader->duration;
}

void audio_close(AudioReader *reader)
{
    if (!reader) return;
    if (reader->decoder) reader->decoder->close(reader->decoder);
    if (reader->resampler) soxr_delete(reader->resampler);
    source_close(&reader->source);
    buffer_free(&reader->output);
    free(reader->block);
    free(reader->name);
    free(reader);
}
