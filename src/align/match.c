/* Short phrases seldom agree by chance, so the fast aligner is run on those, and its longer runs of
 * matches become anchors. A few sure anchors are kept as pins. Between pins, a full table charges
 * for a passage that is skipped by where it begins and ends, whatever its length. */
#include "align/match.h"

#include <stdlib.h>
#include <string.h>

#include "align/spelling.h"
#include "base/random.h"

enum { PHRASE = 5, PHRASE_ALPHABET = 1 << 18, ANCHOR_PHRASES = 4 };

/* In characters. Beside a skipped passage an anchor may be the same words in another sentence, so a
 * pin has STEADY_ANCHORS on each side that stay within STEADY_DRIFT of its diagonal. */
enum { PIN_SPACING = 200, STEADY_ANCHORS = 60, STEADY_DRIFT = 20 };

/* A slip is a few characters that one side lacks. Text with half its letters misheard gains. */
enum { MATCH_GAIN = 4, MISMATCH_COST = 2, SLIP_COST = 6, SLIP_STEP_COST = 1 };
enum { IMPOSSIBLE = INT32_MIN / 2 };

/* For each end of a passage. Chosen on three consultations, with turns taken out and put in. */
static const int32_t seam_costs[] = {
    [SEAM_NONE] = 30, [SEAM_WRAP] = 14, [SEAM_SENTENCE] = 12, [SEAM_LINE] = 4, [SEAM_EDGE] = 0};

enum { TABLE_SIDE = 1 << 12, MAX_CELLS = TABLE_SIDE * TABLE_SIDE };

/* A way into a cell ends by pairing two symbols, in a slip of a few, or within a passage. */
typedef enum { WAY_PAIR, WAY_SLIP, WAY_PASSAGE, WAY_BEST } MatchWay;

/* What the best ways into a cell came from. The lowest two bits are the MatchWay that is best. */
enum {
    SLIP_OF_HEARD = 4,
    SLIP_BEGINS = 8,
    PASSAGE_OF_HEARD = 16,
    PASSAGE_BEGINS = 32,
    PASSAGE_AFTER_SLIP = 64,
};

typedef struct {
    int32_t best, slip, passage;
} Cell;

typedef struct {
    Sequence given, heard;
    const uint8_t *seams;
    size_t *places;
} Matcher;

typedef struct {
    size_t given, heard;
} Point;

/* The `count` symbols from `first` that a table holds, which pass over `cut` in their middle. */
typedef struct {
    size_t first, count, cut;
} TableSide;

static size_t place_of(TableSide side, size_t index)
{
    return side.first + index + (index >= side.count / 2 ? side.cut : 0);
}

static void offer_skips(Cell *cell, uint8_t *step, Cell from, bool of_heard)
{
    bool begins = from.best - SLIP_COST > from.slip - SLIP_STEP_COST;
    int32_t slip = begins ? from.best - SLIP_COST : from.slip - SLIP_STEP_COST;
    if (slip > cell->slip) {
        cell->slip = slip;
        *step &= ~(SLIP_OF_HEARD | SLIP_BEGINS);
        *step |= (of_heard ? SLIP_OF_HEARD : 0) | (begins ? SLIP_BEGINS : 0);
    }
    if (from.passage > cell->passage) {
        cell->passage = from.passage;
        *step |= of_heard ? PASSAGE_OF_HEARD : 0;
    }
}

/* A tie goes to the passage, so that a line which fits on both sides of one comes before it. */
static void choose_best(Cell *cell, uint8_t *step, int32_t paired, int32_t seam_cost)
{
    bool slips = cell->slip > paired;
    cell->best = slips ? cell->slip : paired;
    if (cell->best - seam_cost > cell->passage) {
        cell->passage = cell->best - seam_cost;
        *step |= PASSAGE_BEGINS | (slips ? PASSAGE_AFTER_SLIP : 0);
    }
    bool skips = !(*step & PASSAGE_BEGINS) && cell->passage - seam_cost >= cell->best;
    if (skips) cell->best = cell->passage - seam_cost;
    *step |= skips ? WAY_PASSAGE : slips ? WAY_SLIP : WAY_PAIR;
}

static void fill_table(const Matcher *matcher, TableSide down, TableSide across, Cell *row,
                       uint8_t *steps)
{
    for (size_t i = 0; i <= down.count; i++) {
        uint32_t symbol = i ? matcher->given.symbols[place_of(down, i - 1)] : 0;
        int32_t gain = is_syllable((int32_t)symbol) ? 2 * MATCH_GAIN : MATCH_GAIN;
        int32_t seam_cost = seam_costs[matcher->seams[place_of(down, i)]], diagonal = 0;
        for (size_t j = 0; j <= across.count; j++, steps++) {
            Cell cell = {IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE};
            int32_t paired = i || j ? IMPOSSIBLE : 0;
            if (i && j) {
                bool same = symbol == matcher->heard.symbols[place_of(across, j - 1)];
                paired = diagonal + (same ? gain : -MISMATCH_COST);
            }
            uint8_t step = 0;
            if (i) offer_skips(&cell, &step, row[j], false);
            if (j) offer_skips(&cell, &step, row[j - 1], true);
            choose_best(&cell, &step, paired, seam_cost);
            *steps = step;
            diagonal = row[j].best;
            row[j] = cell;
        }
    }
}

static void walk_table(const Matcher *matcher, TableSide down, TableSide across,
                       const uint8_t *steps)
{
    MatchWay way = WAY_BEST;
    for (size_t i = down.count, j = across.count; i && j;) {
        uint8_t step = steps[i * (across.count + 1) + j];
        if (way == WAY_BEST) way = step & WAY_BEST;
        if (way == WAY_PAIR) {
            size_t given = place_of(down, --i), heard = place_of(across, --j);
            if (matcher->given.symbols[given] == matcher->heard.symbols[heard])
                matcher->places[given] = heard;
            way = WAY_BEST;
        } else if (way == WAY_SLIP) {
            *(step & SLIP_OF_HEARD ? &j : &i) -= 1;
            if (step & SLIP_BEGINS) way = WAY_BEST;
        } else if (step & PASSAGE_BEGINS) {
            way = step & PASSAGE_AFTER_SLIP ? WAY_SLIP : WAY_PAIR;
        } else {
            *(step & PASSAGE_OF_HEARD ? &j : &i) -= 1;
        }
    }
}

/* A gap too large for a table has no anchor, so only its ends can have anything in common. */
static TableSide fit_side(size_t first, size_t length, size_t other_length)
{
    size_t most = MAX_CELLS / (other_length < TABLE_SIDE ? other_length : TABLE_SIDE);
    size_t count = length < most ? length : most;
    return (TableSide){first, count, length - count};
}

static bool match_gap(const Matcher *matcher, Point from, Point to, Error *error)
{
    size_t height = to.given - from.given, width = to.heard - from.heard;
    if (!height || !width) return true;
    TableSide down = fit_side(from.given, height, width);
    TableSide across = fit_side(from.heard, width, height);
    Cell *row = allocate(across.count + 1, sizeof *row, error);
    uint8_t *steps = row ? allocate(down.count + 1, across.count + 1, error) : NULL;
    bool ok = steps != NULL;
    if (ok) {
        fill_table(matcher, down, across, row, steps);
        walk_table(matcher, down, across, steps);
    }
    free(steps);
    free(row);
    return ok;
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

/* Returns how many there are. */
static size_t find_anchors(const char *edit, Point *anchors)
{
    size_t count = 0;
    for (Point at = {0}; *edit;) {
        size_t run = strspn(edit, (const char[]){EDIT_MATCH, '\0'});
        if (!run) {
            at.given += *edit != EDIT_INSERT;
            at.heard += *edit++ != EDIT_DELETE;
        }
        for (size_t k = 0; k < run; k++, edit++, at.given++, at.heard++) {
            if (run >= ANCHOR_PHRASES) anchors[count++] = at;
        }
    }
    return count;
}

static bool keeps_pace(Point from, Point to)
{
    size_t height = to.given - from.given, width = to.heard - from.heard;
    return height <= width + STEADY_DRIFT && width <= height + STEADY_DRIFT &&
           height <= 8 * (size_t)STEADY_ANCHORS;
}

static bool is_steady(const Point *anchors, size_t count, size_t k)
{
    return k >= STEADY_ANCHORS && k + STEADY_ANCHORS < count &&
           keeps_pace(anchors[k - STEADY_ANCHORS], anchors[k]) &&
           keeps_pace(anchors[k], anchors[k + STEADY_ANCHORS]);
}

static bool match_between_pins(const Matcher *matcher, const Point *anchors, size_t count,
                               Error *error)
{
    Point pin = {0}, end = {matcher->given.count, matcher->heard.count};
    for (size_t k = 0; k < count; k++) {
        Point next = k + 1 < count ? anchors[k + 1] : end;
        bool is_due = anchors[k].given >= pin.given + PIN_SPACING && is_steady(anchors, count, k);
        if (!is_due && (next.given - pin.given) * (next.heard - pin.heard) <= MAX_CELLS) continue;
        if (!match_gap(matcher, pin, anchors[k], error)) return false;
        pin = anchors[k];
    }
    return match_gap(matcher, pin, end, error);
}

size_t *sequences_match(Sequence given, const uint8_t *seams, Sequence heard, Error *error)
{
    Matcher matcher = {given, heard, seams, allocate(given.count, sizeof(size_t), error)};
    if (!matcher.places) return NULL;
    for (size_t i = 0; i < given.count; i++) matcher.places[i] = UNMATCHED;
    char *edits = align_phrases(given, heard, error);
    Point *anchors = edits ? allocate(given.count, sizeof *anchors, error) : NULL;
    bool ok = anchors && match_between_pins(&matcher, anchors, find_anchors(edits, anchors), error);
    free(anchors);
    free(edits);
    if (ok) return matcher.places;
    free(matcher.places);
    return NULL;
}
