/* When cues come and go. All times here are in milliseconds. */
#ifndef ASR_TRANSCRIPT_SUBTITLES_CUE_TIMING_H
#define ASR_TRANSCRIPT_SUBTITLES_CUE_TIMING_H

#include "transcript/layout.h"
#include "transcript/subtitles/pieces.h"

#define NO_TIME_LIMIT (INT64_MAX / 4)

typedef struct {
    const char *text; /* that its pieces lie in */
    const CuePiece *pieces;
    size_t count;
    int64_t start, end;
    int64_t need;   /* the time that it takes to read */
    bool is_shared; /* by speakers, whose lines are then marked by names or dashes */
    bool is_named;  /* its speakers' names stand in its text */
} Subtitle;

/* A layout's rules of time, and the stretch that some cues must keep within. */
typedef struct {
    int64_t shortest, longest, gap, delay;
    double speed;
    int64_t not_before, not_after;
} CueClock;

CueClock cue_clock(const Layout *layout, int64_t not_before, int64_t not_after);

int64_t cue_need(const CueClock *clock, int characters);

/* The earliest start of a cue whose speech begins at `speech`, after one that started at `before`
 * and has that need. It is too early for that one only where the delay would be too long. */
int64_t cue_earliest_start(const CueClock *clock, int64_t speech, int64_t before, int64_t need);

/* The same for the first cue. */
int64_t cue_first_start(const CueClock *clock, int64_t speech);

/* Gives cues their starts and ends, from their pieces and their needs. */
void cues_time(const CueClock *clock, Subtitle *cues, size_t count);

#endif
