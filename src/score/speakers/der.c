/* One sweep over the starts and ends of all the stretches, between which nothing changes. */
#include "score/speakers/der.h"

#include <math.h>
#include <stdlib.h>

#include "score/speakers/assignment.h"
#include "score/speakers/cast.h"

typedef enum { TRACK_SAID, TRACK_HEARD, TRACK_COLLAR, TRACK_SCORED, TRACK_COUNT } DerTrack;

typedef struct {
    double time;
    DerTrack track;
    int change; /* 1 at a start, and -1 at an end */
    size_t speaker;
} DerEdge;

typedef struct {
    DerRules rules;
    Cast said, heard;
    Buffer edges;
    /* How many stretches are open on each track, and for each of its speakers. */
    int open[TRACK_COUNT], speaking[TRACK_COUNT][MAX_SCORED_SPEAKERS];
    GainTable shared, agreed; /* by pair of speakers: see add_pair */
    double paired;            /* the time in which a reference turn has a hypothesis beside it */
} DerSweep;

static void add_stretch(DerSweep *sweep, DerTrack track, size_t speaker, double start, double end)
{
    DerEdge edges[] = {{start, track, 1, speaker}, {end, track, -1, speaker}};
    if (end > start) buffer_append(&sweep->edges, edges, sizeof edges);
}

static void add_track(DerSweep *sweep, DerTrack track, const Cues *cues, const size_t *speakers)
{
    double collar = track == TRACK_SAID ? sweep->rules.collar : 0;
    for (size_t i = 0; i < cues->count; i++) {
        const Cue *cue = &cues->items[i];
        if (!(cue->end > cue->start)) continue;
        add_stretch(sweep, track, speakers ? speakers[i] : 0, cue->start, cue->end);
        add_stretch(sweep, TRACK_COLLAR, 0, cue->start - collar, cue->start + collar);
        add_stretch(sweep, TRACK_COLLAR, 0, cue->end - collar, cue->end + collar);
    }
}

static int by_time(const void *first, const void *second)
{
    const DerEdge *a = first, *b = second;
    return (a->time > b->time) - (a->time < b->time);
}

/* The two tables differ only where one speaker's own turns overlap. pyannote then pairs speakers by
 * the first, and credits the second. */
static void add_pair(DerSweep *sweep, size_t i, size_t j, double seconds)
{
    double said = sweep->speaking[TRACK_SAID][i], heard = sweep->speaking[TRACK_HEARD][j];
    sweep->shared.gains[i * sweep->heard.count + j] += seconds * said * heard;
    sweep->agreed.gains[i * sweep->heard.count + j] += seconds * fmin(said, heard);
}

static void count_interval(DerSweep *sweep, double seconds, DerTimes *times)
{
    double said = sweep->open[TRACK_SAID], heard = sweep->open[TRACK_HEARD];
    if (sweep->open[TRACK_COLLAR] || (sweep->rules.scored && !sweep->open[TRACK_SCORED]) ||
        (sweep->rules.skip_overlap && said > 1))
        return;
    times->speech += seconds * said;
    times->missed += seconds * fmax(0, said - heard);
    times->false_alarm += seconds * fmax(0, heard - said);
    sweep->paired += seconds * fmin(said, heard);
    for (size_t i = 0; i < sweep->said.count; i++) {
        for (size_t j = 0; sweep->speaking[TRACK_SAID][i] && j < sweep->heard.count; j++)
            add_pair(sweep, i, j, seconds);
    }
}

static bool run_sweep(DerSweep *sweep, DerTimes *times, Error *error)
{
    DerEdge *edges = (DerEdge *)sweep->edges.data;
    size_t count = sweep->edges.size / sizeof *edges;
    if (count) qsort(edges, count, sizeof *edges, by_time);
    for (size_t i = 0; i < count; i++) {
        if (i && edges[i].time > edges[i - 1].time)
            count_interval(sweep, edges[i].time - edges[i - 1].time, times);
        sweep->open[edges[i].track] += edges[i].change;
        sweep->speaking[edges[i].track][edges[i].speaker] += edges[i].change;
    }
    size_t *partners = assignment_solve(sweep->shared, error);
    if (!partners) return false;
    double correct = 0;
    for (size_t i = 0; i < sweep->said.count; i++) {
        if (partners[i] != UNASSIGNED)
            correct += sweep->agreed.gains[i * sweep->heard.count + partners[i]];
    }
    times->confusion += fmax(0, sweep->paired - correct);
    free(partners);
    return true;
}

bool der_count(const Cues *reference, const Cues *hypothesis, DerRules rules, DerTimes *times,
               Error *error)
{
    DerSweep sweep = {.rules = rules};
    bool ok =
        cast_number(reference, &sweep.said, error) && cast_number(hypothesis, &sweep.heard, error);
    if (ok) {
        size_t rows = sweep.said.count, columns = sweep.heard.count;
        sweep.shared = (GainTable){allocate(rows * columns, sizeof(double), error), rows, columns};
        sweep.agreed = (GainTable){allocate(rows * columns, sizeof(double), error), rows, columns};
        add_track(&sweep, TRACK_SAID, reference, sweep.said.numbers);
        add_track(&sweep, TRACK_HEARD, hypothesis, sweep.heard.numbers);
        if (rules.scored) add_track(&sweep, TRACK_SCORED, rules.scored, NULL);
        ok = sweep.shared.gains && sweep.agreed.gains && buffer_check(&sweep.edges, error) &&
             run_sweep(&sweep, times, error);
    }
    free(sweep.said.numbers);
    free(sweep.heard.numbers);
    free(sweep.shared.gains);
    free(sweep.agreed.gains);
    buffer_free(&sweep.edges);
    return ok;
}

double der_rate(DerTimes times)
{
    double errors = times.missed + times.false_alarm + times.confusion;
    return times.speech > 0 ? 100 * errors / times.speech : NAN;
}
