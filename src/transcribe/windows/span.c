#include "transcribe/windows/span.h"

#include <stdlib.h>
#include <string.h>

AudioSpan *span_create(MelFrames mel, int64_t first_frame, Error *error)
{
    size_t size = sizeof(float) * mel.count * mel.bins;
    AudioSpan *span = allocate(1, sizeof *span + size, error);
    if (!span) return NULL;
    *span = (AudioSpan){.first_frame = first_frame, .frames = mel.count, .bins = mel.bins};
    memcpy(span->mel, mel.values, size);
    if (!mel.marks) return span;
    span->marks = allocate(mel.count, sizeof *mel.marks, error);
    if (!span->marks) {
        free(span);
        return NULL;
    }
    memcpy(span->marks, mel.marks, mel.count * sizeof *mel.marks);
    return span;
}

void span_free(AudioSpan *span)
{
    segments_free(&span->segments);
    free(span->marks);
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
    rest->next = span->next;
    span->next = rest;
    span->frames = span->done + first;
    return true;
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
