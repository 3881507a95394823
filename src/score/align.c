/* D[i][j] is the distance between the first i reference symbols and the first j of the hypothesis.
 * Neighbouring cells differ by at most 1, so a column of a stripe of 64 rows fits in two words and
 * follows from the column before it in a few operations (Myers's algorithm). Only a band of
 * diagonals that must hold every cheapest path is computed (Ukkonen's bound). The way back
 * recomputes each stripe from a saved row, so the matrix is never stored. */
#include "score/align.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

enum { STRIPE = 64, SAVED_ROWS = 32, FIRST_SLACK = 128 };

/* Bit k is set where a cell is one more, or one less, than the cell above it. */
typedef struct {
    uint64_t more, less;
} EditColumn;

typedef struct {
    Sequence reference, hypothesis;
    size_t below, above; /* the band: i - below <= j <= i + above */
    uint64_t *places;    /* for each symbol, the rows of the current stripe that hold it */
    EditColumn *columns; /* of the stripe being walked */
    size_t j;            /* the column that the way back has reached */
    char *edit;          /* the earliest edit so far; they are written backwards */
} EditSearch;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t count_stripes(const EditSearch *search)
{
    return (search->reference.count + STRIPE - 1) / STRIPE;
}

/* The column just left of the stripe's part of the band. */
static size_t left_edge(const EditSearch *search, size_t stripe)
{
    return stripe * STRIPE - least(stripe * STRIPE, search->below);
}

/* `steps[k]` is D[i][edge + k + 1] - D[i][edge + k], from the stripe's left edge. It holds the row
 * above the stripe, and is replaced by the stripe's last row. Cells outside the band are taken to
 * be one more than their neighbours inside, which is never too low. `columns` may be NULL. */
static void advance(const EditSearch *search, size_t stripe, int8_t *steps, EditColumn *columns)
{
    const uint32_t *rows = search->reference.symbols + stripe * STRIPE;
    size_t height = least(STRIPE, search->reference.count - stripe * STRIPE);
    size_t edge = left_edge(search, stripe), last = (height - 1) % STRIPE;
    size_t end = least(search->j, stripe * STRIPE + height + search->above);
    const uint32_t *symbols = search->hypothesis.symbols;
    uint64_t *places = search->places, more = UINT64_MAX, less = 0;
    for (size_t k = 0; k < height; k++) places[rows[k]] |= (uint64_t)1 << k;
    if (columns) *columns++ = (EditColumn){more, less};
    for (size_t j = edge; j < end; j++, steps++) {
        uint64_t rose = *steps > 0, fell = *steps < 0, equal = places[symbols[j]] | fell;
        uint64_t as_diagonal = (((equal & more) + more) ^ more) | equal | less;
        uint64_t rises = less | ~(as_diagonal | more), falls = more & as_diagonal;
        *steps = (int8_t)((int)(rises >> last & 1) - (int)(falls >> last & 1));
        rises = rises << 1 | rose;
        more = falls << 1 | fell | ~(as_diagonal | rises);
        less = rises & as_diagonal;
        if (columns) *columns++ = (EditColumn){more, less};
    }
    for (size_t k = 0; k < height; k++) places[rows[k]] = 0;
}

/* A path that strays `slack` diagonals beyond those between its ends costs 2 * slack more than the
 * difference in length. */
static void set_band(EditSearch *search, size_t slack)
{
    size_t n = search->reference.count, m = search->hypothesis.count;
    search->below = slack + n - least(n, m);
    search->above = slack + m - least(n, m);
}

/* Any band gives an upper bound on the distance, and so a band that is wide enough. Narrow ones
 * are tried first, while they cost little beside that one. `steps` is scratch for one row. */
static void choose_band(EditSearch *search, int8_t *steps)
{
    size_t n = search->reference.count, m = search->hypothesis.count, shorter = least(n, m);
    size_t enough = shorter / 2;
    for (size_t slack = FIRST_SLACK; slack * 4 < enough; slack *= 4) {
        set_band(search, slack);
        memset(steps, 1, m);
        for (size_t stripe = 0; stripe < count_stripes(search); stripe++) {
            advance(search, stripe, steps + left_edge(search, stripe), NULL);
        }
        ptrdiff_t distance = (ptrdiff_t)n;
        for (size_t j = 0; j < m; j++) distance += steps[j];
        enough = least(enough, ((size_t)distance - (n + m - 2 * shorter)) / 2);
    }
    set_band(search, enough);
}

/* Walks from the stripe's last row to the row above it. A tie goes to a deletion, then to an
 * insertion if a substitution would cost more, which splits the errors as jiwer does. */
static void walk_stripe(EditSearch *search, size_t stripe, int8_t *steps)
{
    advance(search, stripe, steps, search->columns);
    size_t top = stripe * STRIPE, edge = left_edge(search, stripe), j = search->j;
    for (size_t i = least(top + STRIPE, search->reference.count); i > top;) {
        uint64_t row = (uint64_t)1 << (i - 1) % STRIPE;
        if (j == edge || search->columns[j - edge].more & row) {
            *--search->edit = EDIT_DELETE;
            i--;
        } else if (search->columns[--j - edge].less & row) {
            *--search->edit = EDIT_INSERT;
        } else {
            bool same = search->reference.symbols[--i] == search->hypothesis.symbols[j];
            *--search->edit = same ? EDIT_MATCH : EDIT_SUBSTITUTE;
        }
    }
    search->j = j;
}

/* Walks back through `count` stripes, given the row above the first, which it overwrites. It
 * divides them into parts, saves the row above each, then takes the parts last to first. */
static bool walk_stripes(EditSearch *search, size_t first, size_t count, int8_t *steps,
                         Error *error)
{
    if (count == 1) {
        walk_stripe(search, first, steps);
        return true;
    }
    size_t each = (count + SAVED_ROWS - 1) / SAVED_ROWS, parts = (count + each - 1) / each;
    size_t edge = left_edge(search, first), width = search->j - edge;
    int8_t *saved = allocate(parts * width, 1, error);
    if (!saved) return false;
    for (size_t part = 0; part < parts; part++) {
        size_t stripe = first + part * each;
        size_t skipped = least(left_edge(search, stripe) - edge, width);
        memcpy(saved + part * width, steps + skipped, width - skipped);
        for (size_t k = 0; k < each && part + 1 < parts; k++) {
            advance(search, stripe + k, steps + left_edge(search, stripe + k) - edge, NULL);
        }
    }
    bool ok = true;
    for (size_t part = parts; ok && part--;) {
        ok = walk_stripes(search, first + part * each, least(each, count - part * each),
                          saved + part * width, error);
    }
    free(saved);
    return ok;
}

static bool walk_matrix(EditSearch *search, size_t alphabet, Error *error)
{
    size_t m = search->j = search->hypothesis.count;
    int8_t *steps = allocate(m, 1, error);
    search->places = allocate(alphabet, sizeof *search->places, error);
    search->columns = allocate(m + 1, sizeof *search->columns, error);
    bool ok = steps && search->places && search->columns;
    if (ok && search->reference.count) {
        choose_band(search, steps);
        memset(steps, 1, m);
        ok = walk_stripes(search, 0, count_stripes(search), steps, error);
    }
    for (; ok && search->j; search->j--) *--search->edit = EDIT_INSERT;
    free(steps);
    free(search->places);
    free(search->columns);
    return ok;
}

char *sequences_align(Sequence reference, Sequence hypothesis, size_t alphabet, Error *error)
{
    size_t n = reference.count, m = hypothesis.count, head = 0, tail = 0;
    while (head < least(n, m) && reference.symbols[head] == hypothesis.symbols[head]) head++;
    while (head + tail < least(n, m) &&
           reference.symbols[n - 1 - tail] == hypothesis.symbols[m - 1 - tail]) {
        tail++;
    }
    char *edits = allocate(n + m + 1, 1, error);
    if (!edits) return NULL;
    memset(edits, EDIT_MATCH, n + m);
    EditSearch search = {.reference = {reference.symbols + head, n - head - tail},
                         .hypothesis = {hypothesis.symbols + head, m - head - tail},
                         .edit = edits + n + m - tail};
    if (!walk_matrix(&search, alphabet, error)) {
        free(edits);
        return NULL;
    }
    memmove(edits + head, search.edit, strlen(search.edit) + 1);
    return edits;
}
