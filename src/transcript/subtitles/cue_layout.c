/* Cues are the cheapest division of the pieces, and a cue's cost includes that of its own cheapest
 * lines. The costs weigh where it breaks, how full it is, and whether there is time to read it. */
#include "transcript/subtitles/cue_layout.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* On the scale of a piece's break_cost, and set in the same way. */
#define CUE_COST 1.0
#define CUE_BREAK_WEIGHT 1.5 /* against a line's break */
#define SHARED_COST 0.6
#define INNER_SENTENCE_COST 0.4
#define ANSWER_COST 0.8 /* text after a question, which may well be another speaker's */
#define OWN_LINE_COST 2.0
#define STUB_COST 0.8            /* a line under a quarter full, beside another */
#define SPLIT_SENTENCES_COST 1.5 /* part of one sentence beside another */
#define PAUSE_COST 0.8           /* for each second beyond the usual */
#define HURRIED_COST 2.0         /* and twice that for each second that is lacking */
#define FLASH_COST 6.0
#define DELAY_COST 1.0 /* for each second after the earliest start that speech allows */

/* In milliseconds, within a cue. */
enum { USUAL_PAUSE = 400, LONGEST_PAUSE = 3000 };

/* In a cue, whatever the limits, so that the time stays linear. */
enum { MOST_PIECES = 250 };

/* The cheapest lines of a cue's pieces before a place. They are as few as they can be. */
typedef struct {
    int count;
    double cost;
    size_t last; /* where the last begins */
} LineChoice;

/* The cheapest cues of the pieces before a place, with the earliest start of the cue after them. */
typedef struct {
    double cost;
    size_t last;
    int64_t next_start;
} CueChoice;

typedef struct {
    CuePiece *pieces;
    size_t count;
    int line_length, line_count; /* never 0 */
    const CueClock *clock;
    bool shows_names;
    CueChoice *best;
    LineChoice lines[MOST_PIECES + 1];
} Divider;

/* A cue, as it grows by a piece at a time. */
typedef struct {
    const CuePiece *pieces;
    size_t count;
    size_t turn; /* where the second speaker begins, or 0 */
    int widths[2], characters;
    int sentences; /* that end within it */
    int64_t end;
    double cost; /* of what it joins */
} CueDraft;

bool cue_needs_name(const CuePiece *first, bool is_shared)
{
    return first->voice.label && (is_shared || first->begins_turn || first->voice.is_always_named);
}

static int mark_width(const Divider *divider, const CuePiece *first, bool is_shared)
{
    if (divider->shows_names && cue_needs_name(first, is_shared))
        return first->label_width + (int)strlen(AFTER_NAME);
    return is_shared ? (int)strlen(SPEAKER_DASH) : 0;
}

static double squared_fullness(int width, double room)
{
    double fullness = fmin(1, width / room);
    return fullness * fullness;
}

static void choose_lines(Divider *divider, const CueDraft *draft)
{
    LineChoice *best = &divider->lines[draft->count];
    *best = (LineChoice){.count = INT_MAX};
    int width = 0;
    for (size_t first = draft->count; first--;) {
        const CuePiece *piece = &draft->pieces[first];
        bool is_alone = first + 1 == draft->count;
        width += piece->width + (!is_alone && piece[1].is_spaced);
        int whole = width + (first ? 0 : mark_width(divider, piece, false));
        if (whole > divider->line_length && !is_alone) break;
        LineChoice choice = {divider->lines[first].count + 1,
                             divider->lines[first].cost + (first ? piece[-1].break_cost : 0) +
                                 2 * squared_fullness(whole, divider->line_length) +
                                 STUB_COST * (whole < divider->line_length / 4),
                             first};
        if (choice.count < best->count || (choice.count == best->count && choice.cost < best->cost))
            *best = choice;
    }
}

/* Adds the next piece, and says whether the cue still keeps the rules. One piece always does. */
static bool grow(Divider *divider, CueDraft *draft)
{
    const CuePiece *piece = &draft->pieces[draft->count];
    bool is_first = !draft->count++;
    if (!is_first) {
        int64_t pause = piece->start - draft->end;
        if (pause >= LONGEST_PAUSE || piece->end - draft->pieces->start > divider->clock->longest)
            return false;
        if (piece->begins_turn && (draft->turn || divider->line_count < 2)) return false;
        if (piece->begins_turn) draft->turn = draft->count - 1;
        draft->cost += PAUSE_COST * (double)MAX(0, pause - USUAL_PAUSE) / 1000;
        draft->cost += ANSWER_COST * (piece[-1].asks && !piece->begins_turn);
        draft->cost += OWN_LINE_COST * piece->begins_own_line;
        draft->sentences += piece[-1].ends_sentence;
    }
    draft->end = MAX(draft->end, piece->end);
    draft->characters += piece->characters + (!is_first && piece->is_spaced);
    draft->widths[draft->turn > 0] +=
        piece->width + (!is_first && !piece->begins_turn && piece->is_spaced);
    if (draft->turn) {
        return draft->widths[0] + mark_width(divider, draft->pieces, true) <=
                   divider->line_length &&
               draft->widths[1] + mark_width(divider, draft->pieces + draft->turn, true) <=
                   divider->line_length;
    }
    choose_lines(divider, draft);
    return divider->lines[draft->count].count <= divider->line_count;
}

static int64_t need_of(const Divider *divider, const CueDraft *draft)
{
    int characters = draft->characters + mark_width(divider, draft->pieces, draft->turn);
    if (draft->turn) {
        characters += mark_width(divider, draft->pieces + draft->turn, true);
    } else {
        /* A line's end counts, like the space that it mostly stands for. */
        for (size_t at = draft->count; (at = divider->lines[at].last);)
            characters += !draft->pieces[at].is_spaced;
    }
    return cue_need(divider->clock, characters);
}

static double cost_of_text(const Divider *divider, const CueDraft *draft, bool is_last)
{
    const CuePiece *first = draft->pieces, *last = first + draft->count - 1;
    double cost = CUE_COST + draft->cost + INNER_SENTENCE_COST * draft->sentences +
                  squared_fullness(draft->widths[0] + draft->widths[1],
                                   (double)divider->line_length * divider->line_count);
    if (draft->turn) {
        cost += SHARED_COST;
    } else if (divider->lines[draft->count].count > 1) {
        /* Only what the lines cost beyond even ones with free breaks. */
        const LineChoice *lines = &divider->lines[draft->count];
        cost += lines->cost -
                2 * lines->count *
                    squared_fullness(draft->widths[0], (double)divider->line_length * lines->count);
    }
    if (draft->sentences) {
        cost += SPLIT_SENTENCES_COST * (!is_last && !last->ends_sentence);
        cost += SPLIT_SENTENCES_COST / 2 * (first > divider->pieces && !first[-1].ends_sentence);
    }
    return cost + CUE_BREAK_WEIGHT * last->break_cost;
}

static void offer(Divider *divider, const CueDraft *draft)
{
    const CueClock *clock = divider->clock;
    size_t first = (size_t)(draft->pieces - divider->pieces), end = first + draft->count;
    bool is_last = end == divider->count;
    int64_t start = divider->best[first].next_start, need = need_of(divider, draft);
    CueChoice choice = {divider->best[first].cost + cost_of_text(divider, draft, is_last), first,
                        clock->not_after + clock->gap};
    if (!is_last) {
        int64_t speech = divider->pieces[end].start, soonest = speech - clock->delay / 2;
        choice.next_start = cue_earliest_start(clock, speech, start, need);
        choice.cost += DELAY_COST * (double)(choice.next_start - soonest) / 1000;
    }
    int64_t time = choice.next_start - clock->gap - start;
    if (time < need) choice.cost += HURRIED_COST * (1 + 2 * (double)(need - time) / 1000);
    if (time < MIN(need, clock->shortest)) choice.cost += FLASH_COST;
    if (choice.cost < divider->best[end].cost) divider->best[end] = choice;
}

static Subtitle set_cue(Divider *divider, const char *text, size_t first, size_t end)
{
    CuePiece *pieces = divider->pieces + first;
    CueDraft draft = {.pieces = pieces};
    while (draft.count < end - first) {
        pieces[draft.count].ends_line = false;
        grow(divider, &draft);
    }
    pieces[draft.count - 1].ends_line = true;
    if (draft.turn) pieces[draft.turn - 1].ends_line = true;
    for (size_t at = draft.count; !draft.turn && (at = divider->lines[at].last);)
        pieces[at - 1].ends_line = true;
    return (Subtitle){text, pieces, draft.count, .need = need_of(divider, &draft),
                      .is_shared = draft.turn > 0};
}

static void divide(Divider *divider)
{
    for (size_t i = 1; i <= divider->count; i++) divider->best[i].cost = INFINITY;
    divider->best[0].next_start = cue_first_start(divider->clock, divider->pieces->start);
    for (size_t first = 0; first < divider->count; first++) {
        size_t most = MIN(divider->count - first, MOST_PIECES);
        for (CueDraft draft = {.pieces = divider->pieces + first};
             draft.count < most && grow(divider, &draft);)
            offer(divider, &draft);
    }
}

bool cue_layout(CuePieces *pieces, const Layout *layout, const CueClock *clock, bool shows_names,
                Buffer *cues, Error *error)
{
    if (!pieces->count) return true;
    Divider divider = {pieces->items,
                       pieces->count,
                       layout->line_length ? layout->line_length : INT_MAX,
                       layout->line_count ? layout->line_count : MOST_PIECES,
                       clock,
                       shows_names,
                       .best = allocate(pieces->count + 1, sizeof(CueChoice), error)};
    if (!divider.best) return false;
    divide(&divider);
    size_t count = 0;
    for (size_t end = pieces->count; end; end = divider.best[end].last) count++;
    Subtitle *made = buffer_extend(cues, count * sizeof *made);
    for (size_t end = pieces->count, i = count; made && end; end = divider.best[end].last)
        made[--i] = set_cue(&divider, pieces->text.data, divider.best[end].last, end);
    if (made) cues_time(clock, made, count);
    free(divider.best);
    return buffer_check(cues, error);
}
