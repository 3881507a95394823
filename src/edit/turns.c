#include "edit/turns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In seconds. A turn reaches a little beyond its words, and less than this holds no other. */
#define SLIVER 0.15

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool speaks_in(const SegmentQueue *segments, const char *speaker)
{
    const Segment *segment = segments->first;
    while (segment && !same_name(segment->public.speaker, speaker)) segment = segment->next;
    return segment;
}

/* The one that a segment was made from: of those that hold its middle, its own speaker's first. */
static const asr_segment *find_source(const SegmentQueue *removed, const asr_segment *segment)
{
    const asr_segment *source = NULL;
    double middle = (segment->start + segment->end) / 2;
    for (const Segment *other = removed->first; other; other = other->next) {
        const asr_segment *old = &other->public;
        if (middle < old->start || middle > old->end) continue;
        if (same_name(old->speaker, segment->speaker)) return old;
        if (!source || old->start == segment->start) source = old;
    }
    return source;
}

static void append_turn(Buffer *turns, asr_turn turn)
{
    if (turn.speaker && turn.end > turn.start) buffer_append(turns, &turn, sizeof turn);
}

/* What lies in the span, of `from`'s turns, becomes its speaker's. */
static void give_span(Buffer *turns, const char *from, asr_turn span)
{
    Buffer changed = {.failed = turns->failed};
    const asr_turn *all = (const asr_turn *)turns->data;
    for (size_t i = 0; i < turns->size / sizeof *all; i++) {
        asr_turn turn = all[i];
        if (turn.start >= span.end || turn.end <= span.start || !same_name(turn.speaker, from)) {
            append_turn(&changed, turn);
            continue;
        }
        double start = span.start - turn.start < SLIVER ? turn.start : span.start;
        double end = turn.end - span.end < SLIVER ? turn.end : span.end;
        append_turn(&changed, (asr_turn){turn.start, start, from});
        append_turn(&changed, (asr_turn){start, end, span.speaker});
        append_turn(&changed, (asr_turn){end, turn.end, from});
    }
    if (!from) append_turn(&changed, span);
    buffer_free(turns);
    *turns = changed;
}

static int compare_starts(const void *left, const void *right)
{
    const asr_turn *a = left, *b = right;
    return a->start != b->start ? (a->start < b->start ? -1 : 1) : strcmp(a->speaker, b->speaker);
}

bool turns_follow(Transcript *transcript, const SegmentQueue *removed, const SegmentQueue *added,
                  Error *error)
{
    TranscriptSummary summary = transcript->summary;
    if (!summary.turn_count) return true;
    Buffer turns = {0};
    buffer_append(&turns, summary.turns, summary.turn_count * sizeof *summary.turns);
    for (const Segment *segment = added->first; segment; segment = segment->next) {
        const asr_segment *now = &segment->public, *old = find_source(removed, now);
        if (!old || same_name(old->speaker, now->speaker)) continue;
        /* A name that is gone takes all its turns along, with those that have no words. */
        bool is_renamed = old->speaker && !speaks_in(&transcript->segments, old->speaker) &&
                          !speaks_in(added, old->speaker);
        give_span(&turns, old->speaker,
                  (asr_turn){is_renamed ? 0 : now->start, is_renamed ? INFINITY : now->end,
                             now->speaker});
    }
    summary.turns = (const asr_turn *)turns.data;
    summary.turn_count = turns.size / sizeof *summary.turns;
    if (summary.turn_count)
        qsort(turns.data, summary.turn_count, sizeof *summary.turns, compare_starts);
    bool ok = buffer_check(&turns, error) && transcript_end(transcript, &summary, error);
    buffer_free(&turns);
    return ok;
}
