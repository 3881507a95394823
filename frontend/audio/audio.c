/* Blocks of 0.1 s go from a decoder through the level guard, the resampler and a channel filter. */
#include "frontend/audio/audio.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "frontend/audio/channels/bleed.h"
#include "frontend/audio/channels/downmix.h"
#include "frontend/audio/codecs/ffmpeg.h"
#include "frontend/audio/codecs/mpeg.h"
#include "frontend/audio/codecs/ogg_opus.h"
#include "frontend/audio/codecs/sound_file.h"
#include "frontend/audio/resampler.h"

enum { BLOCKS_PER_SECOND = 10 };

#define LONGEST_SECONDS 1e7 /* of a believable claim */
#define HEADROOM 8.0F       /* floating-point audio may pass full scale, but not by more */

struct AudioReader {
    char *name;
    Source source;
    AudioDecoder *decoder;
    double duration;
    int track;        /* from 1, where there was a choice */
    AudioTrack heard; /* which later recordings of a joined file are matched with */
    char *notice;
    bool started, ended;
    bool has_moved; /* the decoder has had its one chance to seek */
    Error failure;  /* reported once `output` is empty */

    /* A stretch is a part of the recording with one rate and channel count. */
    double stretch_start; /* in seconds */
    int64_t frame;        /* the next of the stretch */
    int rate, channels;
    ChannelLayout layout;
    float gain;
    int channel; /* the only one wanted, from 1; or 0 */
    bool removes_bleed;
    int original;          /* of which that was a copy in the last stretch, from 1; or 0 */
    bool is_converting;    /* the next two are made once a stretch's samples are first wanted */
    ChannelFilter *filter; /* NULL if only one channel matters */
    soxr_t resampler;      /* NULL at 16 kHz */
    float *block;          /* [block_frames][channels] */
    size_t block_frames;
    size_t filtered; /* samples of each channel, so far */

    Buffer output; /* of floats */
};

static AudioDecoder *open_decoder(Source *source, int64_t offset, Error *error)
{
    Container container;
    if (!container_identify(source, offset, &container, error)) return NULL;
    ContainerKind kind = container.kind;
    if ((kind == CONTAINER_MP4 || kind == CONTAINER_SNDFILE) && !source_spool(source, error))
        return NULL;
    if (kind == CONTAINER_SNDFILE) container_settle_end(source, &container);
    if (kind == CONTAINER_MPEG) return mpeg_open(source, &container, error);
    if (kind == CONTAINER_MP4)
        return ffmpeg_open(source, offset, "cannot read this MP4 file", error);
    if (kind == CONTAINER_UNKNOWN)
        return ffmpeg_open(source, offset,
                           source_matches(source, container.start, "OggS")
                               ? "cannot read this Ogg file of several tracks"
                               : "not audio in a supported format",
                           error);

    AudioDecoder *decoder = kind == CONTAINER_OPUS ? ogg_opus_open(source, &container, error)
                                                   : sound_file_open(source, &container, error);
    if (decoder || kind == CONTAINER_SAMPLES || source->failure.status) return decoder;
    /* These containers can also hold codecs that only ffmpeg has. */
    Error refusal = *error;
    return ffmpeg_open(source, offset, refusal.message, error);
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
    reader->channels = channels;
    reader->layout = reader->decoder->layout;
    reader->block_frames = (size_t)rate / BLOCKS_PER_SECOND;
    free(reader->block);
    reader->block = allocate(reader->block_frames * (size_t)channels, sizeof(float), error);
    return reader->block;
}

static bool needs_all_channels(const AudioReader *reader)
{
    return reader->channels > 1 &&
           (!reader->channel || (reader->removes_bleed && reader->channel <= reader->channels));
}

static bool start_converting(AudioReader *reader)
{
    int channels = needs_all_channels(reader) ? reader->channels : 1;
    reader->is_converting = true;
    if (channels > 1) {
        reader->filter = reader->channel ? bleed_open(channels, reader->channel - 1)
                                         : downmix_open(channels, &reader->layout);
        if (!reader->filter) return false;
    }
    if (reader->rate == ASR_SAMPLE_RATE) return true;
    reader->resampler = resampler_create(reader->rate, channels);
    return reader->resampler;
}

static void stop_converting(AudioReader *reader)
{
    if (reader->resampler) soxr_delete(reader->resampler);
    if (reader->filter) reader->filter->close(reader->filter);
    reader->resampler = NULL;
    reader->filter = NULL;
    reader->is_converting = false;
    reader->filtered = 0;
}

static void filter(AudioReader *reader, const float *samples, size_t count)
{
    reader->filtered += count;
    if (reader->filter) {
        reader->filter->push(reader->filter, samples, count, &reader->output);
    } else {
        buffer_append(&reader->output, samples, count * sizeof *samples);
    }
}

/* NULL samples flush the resampler. */
static void resample(AudioReader *reader, const float *samples, size_t count)
{
    if (!reader->resampler) {
        filter(reader, samples, count);
        return;
    }
    float made[4096];
    size_t channels = reader->filter ? (size_t)reader->channels : 1;
    for (size_t made_count = 1; count || made_count;) {
        size_t used = 0;
        if (soxr_process(reader->resampler, samples, count, &used, made, COUNT_OF(made) / channels,
                         &made_count)) {
            reader->output.failed = true;
            return;
        }
        filter(reader, made, made_count);
        if (samples) samples += used * channels;
        count -= used;
    }
}

static void end_stretch(AudioReader *reader)
{
    if (reader->resampler) resample(reader, NULL, 0);
    if (reader->filter) reader->filter->finish(reader->filter, &reader->output);
    if (reader->filter && reader->channel) reader->original = bleed_original(reader->filter) + 1;
    stop_converting(reader);
}

/* Returns how many frames come before the first that is not finite, and brings them within the
 * headroom. Stray peaks are clipped. A block that is mostly beyond it shows that the floats are on
 * the scale of integers, as some programs save them. */
static size_t guard_level(AudioReader *reader, size_t frames)
{
    float *samples = reader->block, peak = 0;
    size_t channels = (size_t)reader->channels, count = 0, loud = 0;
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
    size_t channels = (size_t)reader->channels, wanted = (size_t)reader->channel - 1;
    for (size_t i = 0; i < frames; i++)
        reader->block[i] = wanted < channels ? reader->block[i * channels + wanted] : 0;
}

/* It goes on with the same language, or else the same number. */
static bool open_next_recording(AudioReader *reader, Error *error)
{
    AudioDecoder *next = open_decoder(&reader->source, reader->decoder->next, error);
    if (!next) return false;
    reader->decoder->close(reader->decoder);
    reader->decoder = next;
    reader->has_moved = false;
    const Tracks *tracks = next->tracks;
    if (!tracks) return true;
    TrackOrder order;
    if (!tracks_order(tracks, NULL, reader->heard.language, &order, error)) return false;
    int same = reader->track - 1;
    bool has_same = same >= 0 && same < tracks->count && tracks->items[same].channels &&
                    strcmp(tracks->items[same].language, reader->heard.language) == 0;
    return next->select(next, has_same ? same : order.items[0], false, error);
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
        if (reader->channel && !needs_all_channels(reader)) pick_channel(reader, count);
        if (reader->is_converting || start_converting(reader)) {
            resample(reader, reader->block, count);
        } else {
            reader->output.failed = true;
        }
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

static bool start_track(AudioReader *reader, int track, bool is_trial, Error *error)
{
    stop_converting(reader);
    buffer_truncate(&reader->output, 0);
    reader->started = reader->ended = false;
    reader->failure.status = ASR_OK;
    reader->stretch_start = 0;
    reader->frame = 0;
    return reader->decoder->select(reader->decoder, track, is_trial, error) &&
           begin_stretch(reader, error);
}

/* The first in order that has enough speech, or else the one with most. */
static bool track(AudioReader *reader, const TrackOrder *order, TrackWish wish, int *best,
                  Error *error)
{
    double most = 0;
    for (int i = 0; i < order->count && most < 1; i++) {
        double rating = 0;
        if (!start_track(reader, order->items[i], true, error)) {
            if (error->status == ASR_ERROR_FORMAT) continue;
            return false;
        }
        if (!wish.rate_speech(wish.user, reader, &rating, error)) return false;
        if (reader->failure.status == ASR_ERROR_CANCELLED)
            return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        if (rating <= most) continue;
        most = rating;
        *best = order->items[i];
    }
    return true;
}

static bool choose_track(AudioReader *reader, TrackWish wish, Error *error)
{
    static const Tracks only = {{{.channels = 1}}, 1};
    const Tracks *tracks = reader->decoder->tracks;
    TrackOrder order;
    if (!tracks_order(tracks ? tracks : &only, wish.named, wish.languages, &order, error))
        return false;
    if (!tracks) return begin_stretch(reader, error);
    int best = order.items[0];
    if (wish.must_match && !wish.named && order.count > 1 &&
        !tracks_check_match(tracks, best, wish.languages, error))
        return false;
    if (order.count > 1 && wish.rate_speech && !track(reader, &order, wish, &best, error))
        return false;
    reader->heard = tracks->items[best];
    if (tracks->count > 1) {
        reader->track = best + 1;
        reader->notice = tracks_describe_choice(tracks, best, order.items[0], error);
        if (!reader->notice) return false;
    }
    return start_track(reader, best, false, error);
}

AudioReader *audio_open(const char *path, Error *error)
{
    return audio_open_track(path, (TrackWish){0}, error);
}

AudioReader *audio_open_track(const char *path, TrackWish wish, Error *error)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    AudioReader *reader = allocate(1, sizeof *reader, error);
    if (!reader) return NULL;
    if (source_open(&reader->source, path, error)) reader->name = text_format(error, "%s", name);
    if (reader->name) reader->decoder = open_decoder(&reader->source, 0, error);
    if (!reader->decoder || !choose_track(reader, wish, error)) {
        error_prefix(error, "%s", name);
        audio_close(reader);
        return NULL;
    }
    double duration = reader->decoder->duration;
    reader->duration = duration > 0 && duration < LONGEST_SECONDS ? duration : 0;
    return reader;
}

int audio_track(const AudioReader *reader)
{
    return reader->track;
}

const char *audio_notice(const AudioReader *reader)
{
    return reader->notice;
}

int audio_channels(const AudioReader *reader)
{
    return reader->channels;
}

bool audio_select_channel(AudioReader *reader, int channel, Error *error)
{
    reader->channel = channel;
    return channel <= reader->channels ||
           FAIL(error, ASR_ERROR_FORMAT, "%s: has no channel %d, but only %d", reader->name,
                channel, reader->channels);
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

static void move(AudioReader *reader, int64_t frame)
{
    reader->has_moved = true;
    if (frame <= 0 || reader->source.is_pipe) return;
    Error error;
    reader->ended = !reader->decoder->seek(reader->decoder, &frame, &error);
    reader->frame = frame;
    if (!reader->ended) return;
    reader->failure = error;
    error_prefix(&reader->failure, "%s", reader->name);
}

bool audio_seek(AudioReader *reader, double seconds, Error *error)
{
    if (reader->started || !(seconds >= 0)) {
        return FAIL(error, ASR_ERROR_USAGE, "%s: cannot seek to %g s%s", reader->name, seconds,
                    reader->started ? " once reading has begun" : "");
    }
    reader->started = true;
    for (int64_t left = 0; !reader->ended && (left = frames_until(reader, seconds)) > 0;) {
        if (!reader->has_moved) {
            /* One frame short, since only reading that frame proves that it gets so far. */
            move(reader, left - 1);
        } else {
            advance(reader, (size_t)MIN(left, (int64_t)reader->block_frames), false);
        }
    }
    if (!reader->failure.status && frames_until(reader, seconds) > 0) {
        error_set(&reader->failure, ASR_ERROR_FORMAT,
                  "%s: the start, %g s, is beyond the end of the recording", reader->name, seconds);
    }
    return check_failure(reader, error);
}

bool audio_go_past_break(AudioReader *reader)
{
    Error ignored;
    bool has_ffmpeg = reader->decoder->tracks;
    if (reader->failure.status != ASR_ERROR_FORMAT || reader->source.is_pipe || has_ffmpeg)
        return false;
    double reached = seconds_decoded(reader);
    AudioDecoder *next = ffmpeg_open(&reader->source, 0, "", &ignored);
    if (!next) return false;
    reader->decoder->close(reader->decoder);
    reader->decoder = next;
    reader->has_moved = false;
    return next->tracks->count && start_track(reader, 0, false, &ignored) &&
           audio_seek(reader, reached, &ignored);
}

bool audio_remove_bleed(AudioReader *reader, Error *error)
{
    reader->removes_bleed = reader->started = true;
    if (!reader->channel || !needs_all_channels(reader)) return true;
    while (!reader->ended && !reader->output.size) advance(reader, reader->block_frames, true);
    int original = reader->filter ? bleed_original(reader->filter) + 1 : reader->original;
    if (!original) return true;
    free(reader->notice);
    reader->notice =
        text_format(error, "channel %d is the same as channel %d, which gets their words",
                    reader->channel, original);
    return reader->notice;
}

static bool block_ready(const AudioReader *reader)
{
    if (reader->ended || !reader->source.is_pipe) return true;
    bool is_filling = reader->channels > 1 && !reader->channel && reader->filtered < DOWNMIX_DELAY;
    size_t ahead = is_filling
                       ? (DOWNMIX_DELAY - reader->filtered) * (size_t)reader->rate / ASR_SAMPLE_RATE
                       : 0;
    return reader->decoder->ready(reader->decoder, reader->block_frames + ahead);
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
    stop_converting(reader);
    source_close(&reader->source);
    buffer_free(&reader->output);
    free(reader->block);
    free(reader->name);
    free(reader->notice);
    free(reader);
}
