#include "kernels/scalar/transducer_lattice.h"

#include <math.h>
#include <stddef.h>

#include "kernels/scalar/log_add.h"

double transducer_occupy(Arcs *arcs, int frames, int tokens, double *scratch)
{
    size_t width = (size_t)tokens + 1, last = frames * width - 1;
    scratch[0] = 0;
    for (size_t at = 1; at <= last; at++) {
        scratch[at] =
            log_add(at >= width ? scratch[at - width] + arcs[at - width].blank : -INFINITY,
                    at % width ? scratch[at - 1] + arcs[at - 1].label : -INFINITY);
    }
    double whole = scratch[last] + arcs[last].blank;

    /* Going back, a cell's paths from the start give way to its paths to the end. */
    for (size_t at = last + 1; at--;) {
        double below = at == last ? 0 : -INFINITY;
        if (at + width <= last) below = scratch[at + width];
        double blank = arcs[at].blank + below;
        double label = (at + 1) % width ? arcs[at].label + scratch[at + 1] : -INFINITY;
        arcs[at] = (Arcs){exp(scratch[at] + blank - whole), exp(scratch[at] + label - whole)};
        scratch[at] = log_add(blank, label);
    }
    return -whole;
}
