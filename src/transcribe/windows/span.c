#include "transcribe/windows/span.h"

#include <stdlib.h>
#include <string.h>

static void *copy_of(const void *items, size_t count, size_t size, Error *error)
{
    void *copy = allocate(count, size, error);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

AudioSpan *span_create(MelFrames mel, int64_t first_frame, Error *error)
{
    AudioSpan *span = allocate(1, sizeof *span, error);
    if (!span) return NULL;
    *span = (AudioSpan){.first_frame = first_frame, .frames = mel.count, .bins = mel.bins};
    span->mel = copy_of(mel.values, mel.count, mel.bins * sizeof *mel.values, error);
    if (mel.marks) span->marks = copy_of(mel.marks, mel.count, sizeof *mel.marks, error);
    if (span->mel && (span->marks || !mel.marks)) return span;
    span_free(span);
    return NULL;
}

bool span_keep_samples(AudioSpan *span, const Frames *frames, Error *error)
{
    span->samples = allocate(span->frames, MEL_HOP * sizeof *span->samples, error);
    for (int t = 0; span->samples && t < span->frames; t++) {
        memcpy(span->samples + (size_t)t * MEL_HOP,
               frames_samples(frames, span_frame_after(span, t + 1) - 1),
               MEL_HOP * sizeof *span->samples);
    }
    return span->samples;
}

bool span_convert(AudioSpan *span, MelConfig config, Error *error)
{
    LogMel *frontend = log_mel_create(config, error);
    if (!frontend) return false;
    Buffer mel = {0};
    log_mel_push(frontend, span->samples, (size_t)span->frames * MEL_HOP, &mel);
    log_mel_finish(frontend, &mel);
    log_mel_free(frontend);
    float *values = (float *)buffer_take(&mel, error);
    if (!values) return false;
    free(span->mel);
    span->mel = values;
    span->bins = config.bins;
    return true;
}

void span_keep_speech(AudioSpan *span, int padding)
{
    int kept = 0;
    for (int t = 0, last = -padding - 1, next = 0; t < span->frames; t++) {
        for (next = MAX(next, t); next < span->frames && !span->marks[next].spoken;) next++;
        if (next == t) last = t;
        bool is_last_chance = !kept && t + 1 == span->frames;
        if (t - last > padding && (next == span->frames || next - t > padding) && !is_last_chance)
            continue;
        span->marks[kept] = span->marks[t];
        memmove(span->mel + (size_t)kept++ * span->bins, span->mel + (size_t)t * span->bins,
                span->bins * sizeof *span->mel);
    }
    span->frames = kept;
}

void span_free(AudioSpan *span)
{
    segments_free(&span->segments);
    free(span->samples);
    free(span->marks);
    free(span->mel);
    free(span);
}

MelFrames span_window(const AudioSpan *span)
{
    return mel_part((MelFrames){span->mel, span->frames, span->bins, span->marks}, span->done,
                    span->frames);
}

int64_t span_position(const AudioSpan *span)
{
    return span->marks ? span->marks[span->done].source : span->first_frame + span->done;
}

int64_t span_frame_after(const AudioSpan *span, int count)
{
    int last = MAX(MIN(count, span->frames), 1) - 1;
    return (span->marks ? span->marks[last].source : span->first_frame + last) + 1;
}

bool span_split(AudioSpan *span, int first, Error *error)
{
    MelFrames mel = span_window(span);
    AudioSpan *rest =
        span_create(mel_part(mel, first, mel.count), span->first_frame + span->done + first, error);
    if (!rest) return false;
    rest->failures = span->failures;
    rest->language = span->language;
    rest->needs_language_check = span->needs_language_check;
    rest->owner = span->owner;
    rest->next = span->next;
    span->next = rest;
    span->frames = span->done + first;
    if (!span->samples) return true;
    rest->samples = copy_of(span->samples + (size_t)span->frames * MEL_HOP, rest->frames,
                            MEL_HOP * sizeof *span->samples, error);
    return rest->samples;
}

bool span_finish_window(AudioSpan *span, Coverage coverage, bool failed, SegmentQueue *segments,
                        Error *error)
{
    span->busy = false;
    span->needs_language_check = true;
    span->failures += failed;
    if (coverage.skipped.end) {
        if (!span_split(span, coverage.skipped.end, error) ||
            !span_split(span, coverage.skipped.begin, error))
            return false;
        for (int tokens = 0; segments->first && tokens < coverage.tokens_before_skip;) {
            Segment *segment = segments_pop(segments);
            tokens += (int)segment->public.token_count;
            segment->next = NULL;
            segment->window_end = span_frame_after(span, span->frames);
            segments_append(&span->segments, &(SegmentQueue){segment, segment});
        }
        span->done = span->frames;
        span = span->next->next;
    }
    span->done += coverage.frames - coverage.skipped.end;
    for (Segment *segment = segments->first; segment; segment = segment->next)
        segment->window_end = span_frame_after(span, span->done);
    segments_append(&span->segments, segments);
    return true;
}
