#include "kernels/scalar/tdt_lattice.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "kernels/scalar/log_add.h"

#define NOWHERE SIZE_MAX

typedef struct {
    size_t to; /* a cell, the count of cells for the end, or NOWHERE */
    double score;
} TdtArc;

static TdtArc arc_from(const TdtLattice *lattice, size_t at, const float *cell, int symbol,
                       int choice)
{
    size_t width = (size_t)lattice->tokens + 1, frames = (size_t)lattice->frames;
    bool timed = lattice->duration_count, blank = symbol == TDT_BLANK;
    size_t duration = timed ? (size_t)lattice->durations[choice] : blank;
    size_t frame = at / width + duration, written = at % width + !blank;
    TdtArc arc = {NOWHERE, (double)cell[symbol] + (timed ? cell[TDT_FIRST_DURATION + choice] : 0)};
    if ((blank && !duration) || written == width) return arc;
    if (frame < frames) arc.to = frame * width + written;
    if (frame == frames && blank && written + 1 == width) arc.to = frames * width;
    return arc;
}

double tdt_occupy(const TdtLattice *lattice, float *cells, double *scratch)
{
    size_t count = (size_t)lattice->frames * (lattice->tokens + 1);
    int columns = TDT_FIRST_DURATION + lattice->duration_count;
    int choices = lattice->duration_count ? lattice->duration_count : 1;
    double whole = -INFINITY;
    for (size_t at = 0; at < count; at++) scratch[at] = at ? -INFINITY : 0;
    for (size_t at = 0; at < count; at++) {
        for (int i = 0; i < 2 * choices; i++) {
            TdtArc arc = arc_from(lattice, at, cells + at * columns, i % 2, i / 2);
            if (isnan(arc.score)) return NAN;
            if (arc.to == NOWHERE) continue;
            double *sum = arc.to == count ? &whole : &scratch[arc.to];
            *sum = log_add(scratch[at] + arc.score, *sum);
        }
    }
    if (whole == -INFINITY) return INFINITY;

    /* Going back, a cell's paths from the start give way to its paths to the end. */
    for (size_t at = count; at--;) {
        float *cell = cells + at * columns, symbols[2] = {0};
        double onward = -INFINITY;
        for (int choice = 0; choice < choices; choice++) {
            float both = 0;
            for (int symbol = TDT_BLANK; symbol <= TDT_LABEL; symbol++) {
                TdtArc arc = arc_from(lattice, at, cell, symbol, choice);
                if (arc.to == NOWHERE) continue;
                double rest = arc.score + (arc.to == count ? 0 : scratch[arc.to]);
                float share = expf((float)(scratch[at] + rest - whole));
                onward = log_add(rest, onward);
                symbols[symbol] += share;
                both += share;
            }
            if (lattice->duration_count) cell[TDT_FIRST_DURATION + choice] = both;
        }
        memcpy(cell, symbols, sizeof symbols);
        scratch[at] = onward;
    }
    return -whole;
}
