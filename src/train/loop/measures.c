#include "train/loop/measures.h"

#include <math.h>

void losses_add(Losses *sums, const Losses *more)
{
    sums->total += more->total;
    for (int part = 0; part < LOSS_PARTS; part++) sums->parts[part] += more->parts[part];
    sums->targets += more->targets;
    sums->correct += more->correct;
    sums->skipped += more->skipped;
}

double percentage_standard_error(double figure, size_t samples)
{
    return sqrt(figure * fmax(100 - figure, 0) / (double)samples);
}

bool figure_is_clearly_worse(const Figure *figure, const Validation *validation, double other)
{
    double margin =
        figure->standard_error ? 2 * figure->standard_error(other, validation->samples) : 0;
    return figure_is_better(figure, figure->lower_is_better ? other + margin : other - margin,
                            validation->figure);
}
