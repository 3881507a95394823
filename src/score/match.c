/* Short phrases seldom agree by chance, so the fast aligner is run on those, and its longer runs of
 * matches become anchors. Between them, a full table charges for each passage that is skipped,
 * whatever its length. */
#include "score/match.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/random.h"

enum { PHRASE = 5, PHRASE_ALPHABET = 1 << 18, ANCHOR_PHRASES = 4 };

/* Four matches pay for a break in a skipped passage. */
enum { MATCH_GAIN = 2, MISMATCH_COST = 1, SKIP_COST = 7, IMPOSSIBLE = INT32_MIN / 2 };

/* A larger gap has nothing in common but its corners, or it would hold an anchor. */
enum { MAX_CELLS = 1 << 24, CORNER = 64 };

/* What the best ways into a cell came from. */
enum { PAIR_AFTER_SKIP = 1, SKIP_AFTER_PAIR = 2, SKIP_OF_HEARD = 4 };

typedef struct {
    Sequence given, heard;
    size_t *places;
} Matcher;

typedef struct {
    size_t given, heard;
} Point;

/* The best scores of the ways that end by pairing two symbols, and by skipping one. */
typedef struct {
    int32_t paired, skipped;
} Cell;

static void offer_skip(Cell *cell, uint8_t *step, Cell from, uint8_t direction)
{
    bool begins = from.paired - SKIP_COST > from.skipped;
    int32_t score = begins ? from.paired - SKIP_COST : from.skipped;
    if (score <= cell->skipped) return;
    cell->skipped = score;
    *step = (*step & PAIR_AFTER_SKIP) | direction | (begins ? SKIP_AFTER_PAIR : 0);
}

/* Leaves the last row in `row`. With `open_start`, skipping what comes first is free. */
static void fill_table(Sequence given, Sequence heard, bool open_start, Cell *row, uint8_t *steps)
{
    for (size_t i = 0; i <= given.count; i++) {
        Cell diagonal = {0};
        for (size_t j = 0; j <= heard.count; j++, steps++) {
            Cell cell = {IMPOSSIBLE, IMPOSSIBLE};
            if (!i && !j) cell = (Cell){0, open_start ? 0 : IMPOSSIBLE};
            if (i && j) {
                bool after_skip = diagonal.skipped > diagonal.paired;
                bool same = given.symbols[i - 1] == heard.symbols[j - 1];
                cell.paired = (after_skip ? diagonal.skipped : diagonal.paired) +
                              (same ? MATCH_GAIN : -MISMATCH_COST);
                *steps = after_skip ? PAIR_AFTER_SKIP : 0;
            }
            if (i) offer_skip(&cell, steps, row[j], 0);
            if (j) offer_skip(&cell, steps, row[j - 1], SKIP_OF_HEARD);
            diagonal = row[j];
            row[j] = cell;
        }
    }
}

static bool match_exactly(const Matcher *matcher, Point from, Point to, bool open_start,
                          bool open_end, Error *error)
{
    Sequence given = {matcher->given.symbols + from.given, to.given - from.given};
    Sequence heard = {matcher->heard.symbols + from.heard, to.heard - from.heard};
    size_t width = heard.count + 1;
    Cell *row = allocate(width, sizeof *row, error);
    uint8_t *steps = row ? allocate(given.count + 1, width, error) : NULL;
    bool ok = steps != NULL;
    if (ok) {
        fill_table(given, heard, open_start, row, steps);
        Cell last = row[heard.count];
        bool skipping = last.skipped + (open_end ? SKIP_COST : 0) > last.paired;
        for (size_t i = given.count, j = heard.count; i && j;) {
            uint8_t step = steps[i * width + j];
            if (skipping) {
                *(step & SKIP_OF_HEARD ? &j : &i) -= 1;
                skipping = !(step & SKIP_AFTER_PAIR);
                continue;
            }
            if (given.symbols[--i] == heard.symbols[--j])
                matcher->places[from.given + i] = from.heard + j;
            skipping = step & PAIR_AFTER_SKIP;
        }
    }
    free(steps);
    free(row);
    return ok;
}

static size_t corner_of(size_t length)
{
    return length / 2 < CORNER ? length / 2 : CORNER;
}

static bool match_gap(const Matcher *matcher, Point from, Point to, Error *error)
{
    size_t height = to.given - from.given, width = to.heard - from.heard;
    if (!height || !width) return true;
    bool is_first = !from.given && !from.heard, is_last = to.given == matcher->given.count;
    if (height <= MAX_CELLS / width)
        return match_exactly(matcher, from, to, is_first, is_last, error);
    Point head = {from.given + corner_of(height), from.heard + corner_of(width)};
    Point tail = {to.given - corner_of(height), to.heard - corner_of(width)};
    return match_exactly(matcher, from, head, is_first, true, error) &&
           match_exactly(matcher, tail, to, true, is_last, error);
}

/* Gives each place the symbol of the phrase that starts there. */
static Sequence name_phrases(Sequence text, uint32_t *phrases)
{
    size_t count = 0;
    for (; count + PHRASE <= text.count; count++) {
        uint64_t hash = 0;
        for (size_t k = 0; k < PHRASE; k++) hash = random_mix(hash, text.symbols[count + k]);
        phrases[count] = hash % PHRASE_ALPHABET;
    }
    return (Sequence){phrases, count};
}

static char *align_phrases(Sequence given, Sequence heard, Error *error)
{
    uint32_t *phrases = allocate(given.count + heard.count, sizeof *phrases, error);
    if (!phrases) return NULL;
    char *edits =
        sequences_align(name_phrases(given, phrases), name_phrases(heard, phrases + given.count),
                        PHRASE_ALPHABET, error);
    free(phrases);
    return edits;
}

static bool match_around_anchors(const Matcher *matcher, const char *edit, Error *error)
{
    Point at = {0}, settled = {0};
    while (*edit) {
        size_t run = strspn(edit, (const char[]){EDIT_MATCH, '\0'});
        if (!run) {
            at.given += *edit != EDIT_INSERT;
            at.heard += *edit++ != EDIT_DELETE;
            continue;
        }
        Point end = {at.given + run, at.heard + run};
        if (run >= ANCHOR_PHRASES) {
            if (!match_gap(matcher, settled, at, error)) return false;
            for (size_t k = 0; k < run; k++) matcher->places[at.given + k] = at.heard + k;
            settled = end;
        }
        at = end;
        edit += run;
    }
    return match_gap(matcher, settled, (Point){matcher->given.count, matcher->heard.count}, error);
}

size_t *sequences_match(Sequence given, Sequence heard, Error *error)
{
    Matcher matcher = {given, heard, allocate(given.count, sizeof(size_t), error)};
    if (!matcher.places) return NULL;
    for (size_t i = 0; i < given.count; i++) matcher.places[i] = UNMATCHED;
    char *edits = align_phrases(given, heard, error);
    bool ok = edits && match_around_anchors(&matcher, edits, error);
    free(edits);
    if (ok) return matcher.places;
    free(matcher.places);
    return NULL;
}
