/* A cue that was heard is an anchor, and starts with its speech. The rest, such as signs, sounds
 * and paraphrases, move as the anchors round them do. Where anchors all move alike, the old times
 * were good but for a delay or a frame rate, and are finer than a recogniser's; then only that is
 * corrected. */
#include "align/retime.h"

#include <math.h>
#include <stdlib.h>

#include "transcript/layout.h"

/* In seconds: the most by which a cue outlasts its speech. */
#define LONGEST_LINGER 2.0

/* All that a cue gets if its scene is not in the recording. */
#define INSTANT 0.001

/* A cue with fewer letters may have matched its twin. */
#define SURE_LETTERS 20

/* Anchors move alike if half of a window of them lie within STEADY seconds of their median. A sure
 * one whose start and end are both out by MISTIMED still goes with its own speech. Chosen on the
 * turns of six telephone calls, shifted, stretched and jittered. */
enum { WINDOW = 15, FEWEST_IN_WINDOW = 5 };
#define STEADY 0.15
#define MISTIMED 0.7

/* In seconds: a change of shift that is no drift, and an overlap that is no accident. */
#define JUMP 2.0
#define MEANT_OVERLAP 1.0

typedef struct {
    asr_range old, speech;
    double matched; /* letters */
    bool is_anchor;
    bool follows_speech; /* that no cue has */
    bool is_steady;      /* `speech` is then its old stretch, corrected */
} MovedCue;

static double shift_of(const MovedCue *cue)
{
    return cue->speech.start - cue->old.start;
}

static bool follows_speech(const Reference *reference, size_t index)
{
    const WordOrigin *origin = &reference->origins[index];
    return !origin->end || origin->first > (index ? origin[-1].end : 0) + 1;
}

static void find_speech(const Reference *reference, MovedCue *cues)
{
    for (size_t i = 0, end = 0; i < reference->cues.count; i++) {
        const Cue *cue = &reference->cues.items[i];
        size_t first = end;
        while (end < reference->word_count && reference->origins[end].source->line == cue->line)
            end++;
        MovedCue *moved = &cues[i];
        *moved = (MovedCue){{cue->start, fmax(cue->start, cue->end)},
                            {INFINITY, 0},
                            .matched = reference_matched_letters(reference, first, end)};
        for (size_t k = first; k < end; k++) {
            if (!reference_keeps(reference, k)) continue;
            moved->speech.start = fmin(moved->speech.start, reference->words[k].start);
            moved->speech.end = reference->words[k].end;
        }
        moved->follows_speech = first < end && follows_speech(reference, first);
        double letters = (double)spelling_letters(&reference->given, first, end);
        moved->is_anchor = moved->matched > 0 && moved->matched >= 0.4 * letters &&
                           (reference->belongs || moved->matched >= SURE_LETTERS);
    }
}

/* The first from `index`, or `count`. */
static size_t next_anchor(const MovedCue *cues, size_t count, size_t index)
{
    while (index < count && !cues[index].is_anchor) index++;
    return index;
}

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Sorts them. 0 if there are none. */
static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

/* The seconds by which the shift grows in each old second. `scratch` has a place for each anchor.
 */
static double find_drift(MovedCue *const *anchors, size_t count, double *scratch)
{
    size_t apart = count / 4 < 2 * (size_t)WINDOW ? count / 4 + 1 : 2 * (size_t)WINDOW, slopes = 0;
    for (size_t i = apart; i < count; i++) {
        const MovedCue *a = anchors[i - apart], *b = anchors[i];
        if (b->old.start > a->old.start)
            scratch[slopes++] = (shift_of(b) - shift_of(a)) / (b->old.start - a->old.start);
    }
    return median_of(scratch, slopes);
}

/* NAN unless the window round `index` is steady. */
static double steady_delay(const double *delays, size_t count, size_t index)
{
    size_t size = count < WINDOW ? count : WINDOW, first = index > size / 2 ? index - size / 2 : 0;
    if (first + size > count) first = count - size;
    double window[WINDOW];
    for (size_t i = 0; i < size; i++) window[i] = delays[first + i];
    double median = median_of(window, size);
    for (size_t i = 0; i < size; i++) window[i] = fabs(window[i] - median);
    return size >= FEWEST_IN_WINDOW && median_of(window, size) <= STEADY ? median : NAN;
}

static bool fits(const MovedCue *cue, asr_range times)
{
    double late = cue->speech.start - times.start, over = cue->speech.end - times.end;
    /* One that leaves out the first words that were said holds its speech all the same. */
    return cue->matched < SURE_LETTERS || fabs(late) <= MISTIMED || fabs(over) <= MISTIMED ||
           (cue->follows_speech && late > 0 && over < 0);
}

static bool keep_steady_times(MovedCue *cues, size_t count, Error *error)
{
    MovedCue **anchors = allocate(count, sizeof(MovedCue *), error);
    double *delays = anchors ? allocate(count, sizeof *delays, error) : NULL;
    size_t found = 0;
    for (size_t i = 0; delays && i < count; i++) {
        if (cues[i].is_anchor && cues[i].old.end > cues[i].old.start) anchors[found++] = &cues[i];
    }
    double drift = found ? find_drift(anchors, found, delays) : 0;
    for (size_t i = 0; i < found; i++)
        delays[i] = shift_of(anchors[i]) - drift * anchors[i]->old.start;
    for (size_t i = 0; i < found; i++) {
        MovedCue *cue = anchors[i];
        double delay = steady_delay(delays, found, i);
        asr_range moved = {fmax(0, cue->old.start * (1 + drift) + delay),
                           cue->old.end * (1 + drift) + delay};
        cue->is_steady = !isnan(delay) && fits(cue, moved);
        if (cue->is_steady) cue->speech = moved;
    }
    bool ok = delays != NULL;
    free(anchors);
    free(delays);
    return ok;
}

/* Where the old times are not steady, they say less than a guess from the words round a cue. */
static void anchor_by_guesses(MovedCue *cues, size_t count)
{
    bool is_steady = false;
    for (size_t i = 0, next = 0; i < count; i++) {
        if (cues[i].is_anchor) {
            is_steady = cues[i].is_steady;
            continue;
        }
        if (next <= i) next = next_anchor(cues, count, i);
        cues[i].is_anchor =
            cues[i].speech.end > 0 && !is_steady && !(next < count && cues[next].is_steady);
    }
}

/* Where an old time falls, between anchors of which either may be NULL. Where the recording has
 * gained a passage, a time stays with the nearer anchor. Where it has lost one, they are squeezed.
 */
static double move_time(double time, const MovedCue *before, const MovedCue *after)
{
    if (!before || !after) return time + (before ? shift_of(before) : after ? shift_of(after) : 0);
    double from = before->old.end, to = after->old.start;
    if (time <= from || to <= from) return fmin(time + shift_of(before), after->speech.start);
    if (time >= to) return time + shift_of(after);
    double share = (time - from) / (to - from), change = shift_of(after) - shift_of(before);
    if (change > JUMP) share = round(share);
    return fmin(time + shift_of(before) + share * change, after->speech.start);
}

static void place_cues(const MovedCue *cues, size_t count, asr_range *times)
{
    const MovedCue *before = NULL;
    for (size_t i = 0, next = 0; i < count; i++) {
        const MovedCue *cue = &cues[i];
        double length = cue->old.end - cue->old.start;
        if (cue->is_anchor) {
            double wanted = fmin(cue->speech.start + length, cue->speech.end + LONGEST_LINGER);
            times[i] =
                (asr_range){cue->speech.start, fmax(fmax(wanted, cue->speech.end),
                                                    cue->speech.start + DEFAULT_MIN_DURATION)};
            if (cue->is_steady) times[i] = cue->speech;
            before = cue;
            continue;
        }
        if (next <= i) next = next_anchor(cues, count, i);
        double start = move_time(cue->old.start, before, next < count ? &cues[next] : NULL);
        if (before && cue->old.start >= before->old.end) start = fmax(start, before->speech.end);
        times[i] = (asr_range){fmax(0, start), fmax(0, start) + length};
    }
}

/* The pause that must part a cue from the next, or NAN if they were meant to be shown together. */
static double gap_after(const MovedCue *cue)
{
    double gap = cue[1].old.start - cue->old.end;
    return gap >= 0                                                     ? fmin(gap, DEFAULT_CUE_GAP)
           : cue->is_anchor && cue[1].is_anchor && gap > -MEANT_OVERLAP ? 0
                                                                        : NAN;
}

/* A cue that was not heard gives way to the next anchor, and takes what room there is before it. */
static void part_cues(const MovedCue *cues, size_t count, asr_range *times)
{
    for (size_t i = count; i-- > 1;) {
        asr_range *own = &times[i - 1];
        double gap = gap_after(&cues[i - 1]);
        if (isnan(gap)) continue;
        if (!cues[i - 1].is_anchor) gap = fmin(gap, fmax(0, times[i].start - own->start) / 2);
        double wanted = fmin(DEFAULT_MIN_DURATION, own->end - own->start);
        own->end = fmin(own->end, times[i].start - gap);
        double earliest = own->start - DEFAULT_MIN_DURATION;
        if (i > 1) {
            const MovedCue *previous = &cues[i - 2];
            double needed = fmax(times[i - 2].start + DEFAULT_MIN_DURATION,
                                 previous->is_anchor ? previous->speech.end : times[i - 2].end);
            earliest = fmax(earliest, needed + DEFAULT_CUE_GAP);
        }
        own->start = fmin(own->start, fmax(earliest, own->end - wanted));
        own->start = fmax(0, fmin(own->start, own->end - INSTANT));
    }
    for (size_t i = 0; i < count; i++) {
        if (i) times[i].start = fmax(times[i].start, times[i - 1].start);
        if (i && !isnan(gap_after(&cues[i - 1])))
            times[i].start = fmax(times[i].start, times[i - 1].end);
        times[i].end = fmax(times[i].end, times[i].start + INSTANT);
    }
}

asr_range *retime_cues(const Reference *reference, Error *error)
{
    size_t count = reference->cues.count;
    MovedCue *cues = allocate(count, sizeof *cues, error);
    asr_range *times = cues ? allocate(count, sizeof *times, error) : NULL;
    if (times) find_speech(reference, cues);
    if (times && keep_steady_times(cues, count, error)) {
        if (reference->belongs) anchor_by_guesses(cues, count);
        place_cues(cues, count, times);
        if (next_anchor(cues, count, 0) < count) part_cues(cues, count, times);
    } else {
        free(times);
        times = NULL;
    }
    free(cues);
    return times;
}
