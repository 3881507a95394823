#include "transcribe/windows/frames.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/file.h"

enum { READ_SAMPLES = 4000, READS_IN_ONE_FILL = 256 };

/* Far beyond full scale, and far below where a spectrum would overflow. */
#define LARGEST_SAMPLE 1e10f

static size_t frame_size(const Frames *frames)
{
    return frames->settings.mel.bins * sizeof(float);
}

bool frames_open(Frames *frames, FrameSettings settings, const char *path, Error *error)
{
    int64_t start = llround(settings.start * ASR_SAMPLE_RATE);
    *frames =
        (Frames){.settings = settings,
                 .to_skip = path ? 0 : start,
                 .peak = -INFINITY,
                 .channels = 1,
                 .to_take = isnan(settings.end) ? INT64_MAX
                                                : llround(settings.end * ASR_SAMPLE_RATE) - start};
    if (path) {
        frames->reader = track_open(path, settings.track, error);
        if (!frames->reader || !audio_select_channel(frames->reader, settings.channel, error) ||
            (start && !audio_seek(frames->reader, settings.start, error)) ||
            (settings.no_bleed && !audio_remove_bleed(frames->reader, error)))
            return false;
        const char *notice = audio_notice(frames->reader);
        if (notice && !(frames->notice = text_format(error, "%s", notice))) return false;
        frames->channels = audio_channels(frames->reader);
        frames->claimed_duration =
            fmin(audio_duration(frames->reader), settings.end) - settings.start;
    }
    if (settings.two_passes) frames->spool = file_open_scratch(error);
    if (settings.two_passes && !frames->spool) return false;
    if (settings.vad_bins)
        frames->vad_mel = log_mel_create(mel_config_usual(settings.vad_bins), error);
    if (settings.vad_bins && !frames->vad_mel) return false;
    frames->mel = log_mel_create(settings.mel, error);
    return frames->mel;
}

void frames_close(Frames *frames)
{
    audio_close(frames->reader);
    free(frames->notice);
    log_mel_free(frames->mel);
    log_mel_free(frames->vad_mel);
    buffer_free(&frames->vad_queue);
    buffer_free(&frames->samples);
    if (frames->spool) fclose(frames->spool);
    buffer_free(&frames->queue);
    *frames = (Frames){0};
}

/* Deals with frames that have just joined the queue. */
static bool settle(Frames *frames, Error *error)
{
    Buffer *queue = &frames->queue;
    if (!buffer_check(queue, error) || !buffer_check(&frames->vad_queue, error) ||
        !buffer_check(&frames->samples, error)) {
        buffer_truncate(queue, 0); /* since they no longer match */
        return false;
    }
    if (!frames->spool || !queue->size) return true;
    frames->peak =
        fmaxf(frames->peak, log_mel_peak((const float *)queue->data, queue->size / sizeof(float)));
    bool written =
        fwrite(queue->data, queue->size, 1, frames->spool) == 1 && fflush(frames->spool) == 0;
    buffer_truncate(queue, 0);
    return written || FAIL_ERRNO(error, "a temporary file", "write");
}

bool frames_push(Frames *frames, const float *samples, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(samples[i]) <= LARGEST_SAMPLE)) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "the audio holds a sample that is NaN, infinite or far out of range");
        }
    }
    int64_t skipped = MIN((int64_t)count, frames->to_skip);
    int64_t taken = MIN((int64_t)count - skipped, frames->to_take - frames->taken);
    frames->to_skip -= skipped;
    frames->taken += taken;
    if (taken && frames->settings.keeps_samples)
        buffer_append(&frames->samples, samples + skipped, taken * sizeof *samples);
    if (taken && frames->tap)
        buffer_append(frames->tap, samples + skipped, taken * sizeof *samples);
    if (taken) log_mel_push(frames->mel, samples + skipped, taken, &frames->queue);
    if (taken && frames->vad_mel)
        log_mel_push(frames->vad_mel, samples + skipped, taken, &frames->vad_queue);
    return settle(frames, error);
}

void frames_end_audio(Frames *frames)
{
    if (frames->audio_ended) return;
    frames->audio_ended = true;
    audio_close(frames->reader);
    frames->reader = NULL;
    log_mel_finish(frames->mel, &frames->queue);
    if (frames->vad_mel) log_mel_finish(frames->vad_mel, &frames->vad_queue);
    settle(frames, &frames->error);
    if (frames->spool) rewind(frames->spool);
}

static void read_audio(Frames *frames)
{
    float samples[READ_SAMPLES];
    size_t count = 0, wanted = MIN(READ_SAMPLES, frames->to_take - frames->taken);
    bool more = wanted && audio_read(frames->reader, samples, wanted, &count, &frames->error) &&
                count && frames_push(frames, samples, count, &frames->error);
    if (!more) frames_end_audio(frames);
}

static void read_spool(Frames *frames, size_t count)
{
    size_t before = frames->queue.size;
    void *end = buffer_extend(&frames->queue, count * frame_size(frames));
    size_t got = end ? fread(end, frame_size(frames), count, frames->spool) : 0;
    buffer_truncate(&frames->queue, before + got * frame_size(frames));
    if (got == count) return;
    if (buffer_check(&frames->queue, &frames->error) && ferror(frames->spool)) {
        error_set_errno(&frames->error, "a temporary file", "read");
    }
    fclose(frames->spool);
    frames->spool = NULL;
}

bool frames_fill(Frames *frames, int count, bool may_wait)
{
    for (int i = 0; i < READS_IN_ONE_FILL && frames->reader && frames_queued(frames) < count; i++) {
        if (!(may_wait && i == 0) && !audio_ready(frames->reader)) break;
        read_audio(frames);
    }
    if (frames->spool && frames->audio_ended && frames_queued(frames) < count) {
        read_spool(frames, count - frames_queued(frames));
    }
    return frames_queued(frames) >= count || frames_complete(frames);
}

int frames_queued(const Frames *frames)
{
    return (int)MIN(frames->queue.size / frame_size(frames), INT_MAX);
}

void frames_drop(Frames *frames, int count)
{
    buffer_consume(&frames->queue, count * frame_size(frames));
    if (frames->vad_mel)
        buffer_consume(&frames->vad_queue, sizeof(float) * count * frames->settings.vad_bins);
    frames->first += count;
    if (frames_complete(frames) && !frames->queue.size) buffer_free(&frames->queue);
}

const float *frames_samples(const Frames *frames, int64_t frame)
{
    return (const float *)frames->samples.data + (frame - frames->first_kept) * MEL_HOP;
}

void frames_forget_samples(Frames *frames, int64_t before_frame)
{
    if (!frames->settings.keeps_samples || before_frame <= frames->first_kept) return;
    buffer_consume(&frames->samples, sizeof(float) * MEL_HOP * (before_frame - frames->first_kept));
    frames->first_kept = before_frame;
}

bool frames_complete(const Frames *frames)
{
    return frames->audio_ended && !frames->spool;
}

double frames_duration(const Frames *frames)
{
    double read = (double)frames->taken / ASR_SAMPLE_RATE;
    return frames->audio_ended ? read : fmax(read, frames->claimed_duration);
}
