#include "transcript/subtitles/subtitler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "text/one_line.h"
#include "transcript/fit_words.h"
#include "transcript/formats/fields.h"
#include "transcript/subtitles/lanes.h"
#include "transcript/subtitles/punctuation.h"

/* In seconds. A passage ends at a long pause, or once it is long at a sentence's end with some
 * pause, or once it is far too long at any segment. */
#define LONG_PAUSE 3.0
#define LONG_PASSAGE 20.0
#define SENTENCE_PAUSE 0.8
#define LONGEST_PASSAGE 120.0

static void give(Subtitler *subtitler, const CueSink *sink, Subtitle cue)
{
    /* WebVTT forbids a start before the last. */
    cue.start = subtitler->last_start = MAX(cue.start, subtitler->last_start);
    cue.end = MAX(cue.end, cue.start + 1);
    cue.is_named = sink->shows_names && (cue.is_shared || cue_needs_name(cue.pieces, false));
    subtitler->last_end = MAX(subtitler->last_end, cue.end);
    subtitler->cue_count++;
    const char *label = cue.pieces[cue.count - 1].voice.label;
    buffer_truncate(&subtitler->last_label, 0);
    buffer_append_text(&subtitler->last_label, label ? label : "");
    sink->take(sink->user, &cue);
}

static void mark_first_turn(const Subtitler *subtitler, CuePieces *pieces)
{
    if (!pieces->count) return;
    pieces->items->begins_turn =
        !labels_equal(pieces->items->voice.label, buffer_text(&subtitler->last_label));
}

/* The passage is one cue. */
static bool give_as_it_is(Subtitler *subtitler, const CueSink *sink, Error *error)
{
    const asr_segment *first = &subtitler->passage.first->public;
    CuePieces pieces = {0};
    bool ok = true;
    for (const Segment *segment = subtitler->passage.first; ok && segment;
         segment = segment->next) {
        CueVoice voice = {segment->public.speaker, .is_always_named = segment->public.channel > 0};
        for (const asr_word *word = segment->public.words; ok && word; word = word->next)
            ok = cue_pieces_add(&pieces, word, voice, error);
    }
    if (ok && pieces.count) {
        mark_first_turn(subtitler, &pieces);
        pieces.items[pieces.count - 1].ends_line = true;
        give(subtitler, sink,
             (Subtitle){pieces.text.data, pieces.items, pieces.count,
                        field_milliseconds(first->start), field_milliseconds(first->end),
                        .is_shared = subtitler->passage.first->next != NULL});
    }
    cue_pieces_free(&pieces);
    return ok;
}

static int compare_cues(const void *first, const void *second)
{
    const Subtitle *a = first, *b = second;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return strcmp(a->text + a->pieces->offset, b->text + b->pieces->offset);
}

/* A cue lingers into one of another lane only for as long as it needs to be read. */
static void merge_lanes(const CueClock *clock, Subtitle *cues, size_t count)
{
    qsort(cues, count, sizeof *cues, compare_cues);
    for (size_t i = 0; i < count; i++) {
        Subtitle *cue = &cues[i];
        int64_t least = MAX(cue->start + cue->need, cue->pieces[cue->count - 1].end);
        for (size_t k = i + 1; k < count && cues[k].start - clock->gap < cue->end; k++) {
            if (cues[k].start >= least) cue->end = MAX(least, cues[k].start - clock->gap);
        }
    }
}

static bool lay_out(Subtitler *subtitler, const CueSink *sink, int64_t not_after, Error *error)
{
    int64_t gap = field_milliseconds(sink->layout->cue_gap);
    CueClock clock =
        cue_clock(sink->layout, subtitler->cue_count ? subtitler->last_end + gap : 0, not_after);
    CuePieces lanes[MOST_LANES] = {0};
    Buffer list = {0};
    bool ok = lanes_fill(subtitler->passage.first, sink->layout->keeps_segments, lanes, error);
    mark_first_turn(subtitler, lanes);
    for (size_t i = 0; ok && i < MOST_LANES; i++) {
        if (!lanes[i].count) continue;
        ok = cue_pieces_measure(&lanes[i], error) &&
             cue_layout(&lanes[i], sink->layout, &clock, sink->shows_names, &list, error);
    }
    Subtitle *cues = (Subtitle *)list.data;
    size_t count = ok ? list.size / sizeof *cues : 0;
    if (count && lanes[1].count) merge_lanes(&clock, cues, count);
    for (size_t i = 0; i < count; i++) give(subtitler, sink, cues[i]);
    for (size_t i = 0; i < MOST_LANES; i++) cue_pieces_free(&lanes[i]);
    buffer_free(&list);
    return ok;
}

/* As the speakers of one cue are, in subtitles that were read. */
static bool is_same_cue(const asr_segment *a, const asr_segment *b)
{
    return !a->words && !b->words && a->start == b->start && a->end == b->end &&
           !labels_equal(a->speaker, b->speaker);
}

/* Segments without words that start together share their time by their lengths. It ends where the
 * same speaker goes on, since cues are often left up beneath the next. */
static bool estimate_words(Segment *segment, Error *error)
{
    while (segment) {
        const Segment *last = segment;
        size_t size = strlen(last->public.text);
        double now = last->public.start, end = last->public.end;
        for (; last->next && !last->public.words && !last->next->public.words &&
               last->next->public.start == now;
             last = last->next) {
            size += strlen(last->next->public.text);
            end = fmax(end, last->next->public.end);
        }
        if (last->next && labels_equal(last->public.speaker, last->next->public.speaker))
            end = fmin(end, fmax(now, last->next->public.start));
        for (double pace = (end - now) / (double)MAX(size, 1); segment != last->next;
             segment = segment->next) {
            if (segment->public.words) continue;
            asr_segment whole = segment->public;
            segment->public.start = now;
            segment->public.end = now += pace * (double)strlen(whole.text);
            if (!segment_fit_words(segment, NULL, 0, error)) return false;
            segment->public.start = whole.start;
            segment->public.end = whole.end;
        }
    }
    return true;
}

static bool end_passage(Subtitler *subtitler, const CueSink *sink, int64_t not_after, Error *error)
{
    bool ok = !subtitler->passage.first ||
              (estimate_words(subtitler->passage.first, error) &&
               (layout_makes_cues(sink->layout) ? lay_out(subtitler, sink, not_after, error)
                                                : give_as_it_is(subtitler, sink, error)));
    segments_free(&subtitler->passage);
    subtitler->passage_end = 0;
    return ok && buffer_check(&subtitler->last_label, error);
}

/* In whole milliseconds, as a saved transcript has them, so that it gives the same cues. */
static double rounded(double seconds)
{
    return (double)field_milliseconds(seconds) / 1000;
}

static bool begins_passage(const Subtitler *subtitler, const Layout *layout,
                           const asr_segment *next)
{
    const asr_segment *last = &subtitler->passage.last->public;
    if (is_same_cue(last, next)) return false;
    if (!layout_makes_cues(layout)) return true;
    double pause = next->start - subtitler->passage_end;
    double length = subtitler->passage_end - subtitler->passage.first->public.start;
    return pause >= LONG_PAUSE || (length >= LONGEST_PASSAGE && pause >= 0) ||
           (length >= LONG_PASSAGE && pause >= SENTENCE_PAUSE &&
            punctuation_after(last->text) == ENDS_SENTENCE);
}

/* With only what cues are made of. Its own line breaks stay only if it is to stay a cue. */
static Segment *copy_for_cues(const asr_segment *segment, const Layout *layout, const char *label,
                              Error *error)
{
    Buffer line = {0};
    buffer_append_text(&line, one_line_starts_with_gap(segment->text) ? " " : "");
    field_append_text(&line, segment->text, NULL);
    bool uses_words = layout_makes_cues(layout) || layout->highlight;
    asr_segment source = {.start = rounded(segment->start),
                          .end = rounded(fmax(segment->start, segment->end)),
                          .text = layout->keeps_cues ? segment->text : buffer_text(&line),
                          .words = uses_words ? segment->words : NULL,
                          .language = segment->language,
                          .speaker = label};
    Segment *copy = buffer_check(&line, error) ? segment_copy(&source, error) : NULL;
    buffer_free(&line);
    for (asr_word *word = copy ? (asr_word *)copy->public.words : NULL; word;
         word = (asr_word *)word->next) {
        word->start = rounded(word->start);
        word->end = rounded(word->end);
    }
    return copy;
}

bool subtitler_add(Subtitler *subtitler, const CueSink *sink, const asr_segment *segment,
                   const char *label, int channel, Error *error)
{
    Segment *copy = copy_for_cues(segment, sink->layout, label, error);
    if (!copy) return false;
    copy->public.channel = channel;
    const asr_segment *own = &copy->public;
    int64_t not_after = field_milliseconds(own->words ? own->words->start : own->start) -
                        field_milliseconds(sink->layout->cue_gap);
    bool ok = !subtitler->passage.first || !begins_passage(subtitler, sink->layout, own) ||
              end_passage(subtitler, sink, not_after, error);
    segments_push(&subtitler->passage, copy);
    subtitler->passage_end = fmax(subtitler->passage_end, own->end);
    return ok;
}

bool subtitler_end(Subtitler *subtitler, const CueSink *sink, double duration, Error *error)
{
    int64_t end = field_milliseconds(duration);
    bool is_known = end && end >= field_milliseconds(subtitler->passage_end);
    return end_passage(subtitler, sink, is_known ? end : NO_TIME_LIMIT, error);
}

void subtitler_free(Subtitler *subtitler)
{
    segments_free(&subtitler->passage);
    buffer_free(&subtitler->last_label);
}
