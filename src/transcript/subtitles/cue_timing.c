/* A cue comes with its speech, and stays until it has been read. Where talk is too quick for that,
 * the next waits a little, and then earlier ones come a little sooner. */
#include "transcript/subtitles/cue_timing.h"

#include <math.h>
#include <sys/param.h>

#include "transcript/formats/fields.h"

/* Half a second, as style guides have it: a cue stays so long after its speech, and a shorter gap
 * is closed, since it would be seen as a flicker. */
enum { LINGER = 500, FLICKER = 500 };

CueClock cue_clock(const Layout *layout, int64_t not_before, int64_t not_after)
{
    return (CueClock){.shortest = MAX(1, field_milliseconds(layout->min_duration)),
                      .longest = layout->max_duration > 0
                                     ? MAX(1, field_milliseconds(layout->max_duration))
                                     : NO_TIME_LIMIT,
                      .gap = field_milliseconds(layout->cue_gap),
                      .delay = field_milliseconds(layout->max_delay),
                      .speed = layout->reading_speed,
                      .not_before = not_before,
                      .not_after = not_after};
}

int64_t cue_need(const CueClock *clock, int characters)
{
    double reading = clock->speed > 0 ? ceil(1000.0 * characters / clock->speed) : 0;
    return (int64_t)fmin(fmax(reading, (double)clock->shortest), (double)clock->longest);
}

int64_t cue_first_start(const CueClock *clock, int64_t speech)
{
    return MAX(speech - clock->delay / 2, clock->not_before);
}

int64_t cue_earliest_start(const CueClock *clock, int64_t speech, int64_t before, int64_t need)
{
    int64_t after_reading = MIN(before + need + clock->gap, speech + clock->delay);
    return MAX(MAX(speech - clock->delay / 2, after_reading), before + clock->gap + 1);
}

static int64_t speech_end(const Subtitle *cue)
{
    int64_t end = 0;
    for (size_t i = 0; i < cue->count; i++) end = MAX(end, cue->pieces[i].end);
    return end;
}

/* Each start is first the earliest that it can be, then the latest that leaves the cues after it as
 * well off, and then the nearest to its speech. */
static void choose_starts(const CueClock *clock, Subtitle *cues, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t speech = cues[i].pieces->start;
        cues[i].start = i ? cue_earliest_start(clock, speech, cues[i - 1].start, cues[i - 1].need)
                          : cue_first_start(clock, speech);
    }
    for (size_t i = count; i--;) {
        int64_t end = i + 1 < count ? cues[i + 1].start - clock->gap : clock->not_after;
        int64_t latest = MIN(cues[i].pieces->start + clock->delay, end - cues[i].need);
        cues[i].start = MAX(cues[i].start, latest);
    }
    for (size_t i = 0; i < count; i++) {
        int64_t open = i ? cues[i - 1].start + cues[i - 1].need + clock->gap : clock->not_before;
        cues[i].start = MIN(cues[i].start, MAX(cues[i].pieces->start, open));
    }
}

void cues_time(const CueClock *clock, Subtitle *cues, size_t count)
{
    choose_starts(clock, cues, count);
    for (size_t i = 0; i < count; i++) {
        Subtitle *cue = &cues[i];
        int64_t limit = i + 1 < count ? cues[i + 1].start - clock->gap : clock->not_after;
        int64_t end = MAX(speech_end(cue) + LINGER, cue->start + cue->need);
        if (end + FLICKER > limit + clock->gap) end = limit;
        cue->end = MAX(MIN(MIN(end, limit), cue->start + clock->longest), cue->start + 1);
    }
}
