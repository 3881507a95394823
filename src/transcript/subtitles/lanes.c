#include "transcript/subtitles/lanes.h"

#include <math.h>
#include <stdlib.h>

/* In seconds. Another speaker's words may come within a pause of the first length, and an overlap
 * of the second is still taking turns. */
#define OPEN_PAUSE 1.0
#define SLIGHT_OVERLAP 0.5

/* Words of one segment with no such pause between them. */
typedef struct {
    const Segment *segment;
    const asr_word *first, *last;
    double start;
    size_t number, lane;
} WordRun;

static int compare_runs(const void *first, const void *second)
{
    const WordRun *a = first, *b = second;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

/* One speaker's runs keep their order, whatever their times. */
static void list_runs(const Segment *segment, Buffer *runs)
{
    for (WordRun run = {0}; segment; segment = segment->next) {
        if (!run.segment || !labels_equal(run.segment->public.speaker, segment->public.speaker))
            run.start = 0;
        run.segment = segment;
        for (run.first = segment->public.words; run.first; run.first = run.last->next) {
            run.last = run.first;
            while (run.last->next && run.last->next->start - run.last->end < OPEN_PAUSE)
                run.last = run.last->next;
            run.start = fmax(run.start, run.first->start);
            buffer_append(runs, &run, sizeof run);
            run.number++;
        }
    }
}

static bool is_same_speaker(const WordRun *a, const WordRun *b)
{
    return labels_equal(a->segment->public.speaker, b->segment->public.speaker);
}

/* Someone who talks on stays in their lane. Returns whether a second one was needed. */
static bool choose_lanes(WordRun *runs, size_t count)
{
    const WordRun *last[MOST_LANES] = {0};
    for (WordRun *run = runs; run < runs + count; run++) {
        run->lane = MOST_LANES - 1;
        for (size_t lane = MOST_LANES; lane--;) {
            if (!last[lane] || last[lane]->last->end <= run->start + SLIGHT_OVERLAP)
                run->lane = lane;
        }
        for (size_t lane = 0; lane < MOST_LANES && last[lane]; lane++) {
            if (is_same_speaker(last[lane], run) && run->start - last[lane]->last->end < OPEN_PAUSE)
                run->lane = lane;
        }
        last[run->lane] = run;
    }
    return last[1];
}

bool lanes_fill(const Segment *first, bool keeps_segments, CuePieces lanes[static MOST_LANES],
                Error *error)
{
    Buffer list = {0};
    list_runs(first, &list);
    WordRun *runs = (WordRun *)list.data;
    size_t count = list.size / sizeof *runs;
    if (count) qsort(runs, count, sizeof *runs, compare_runs);
    bool ok = buffer_check(&list, error), overlaps = choose_lanes(runs, count);
    for (size_t i = 0; ok && i < count; i++) {
        const Segment *segment = runs[i].segment;
        CueVoice voice = {segment->public.speaker, segment->public.language,
                          overlaps || segment->public.channel};
        CuePieces *lane = &lanes[runs[i].lane];
        size_t before = lane->count;
        for (const asr_word *word = runs[i].first; ok && word != runs[i].last->next;
             word = word->next)
            ok = cue_pieces_add(lane, word, voice, error);
        if (lane->count > before)
            lane->items[before].begins_own_line =
                keeps_segments && runs[i].first == segment->public.words;
    }
    buffer_free(&list);
    return ok;
}
