/* What a task measures, and what it calls that. The loop and its reports have no other words. */
#ifndef ASR_TRAIN_LOOP_MEASURES_H
#define ASR_TRAIN_LOOP_MEASURES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LOSS_PARTS = 3 };

/* Sums, which batches add to. The losses and the gradient are divided by `targets`. */
typedef struct {
    double total;
    double parts[LOSS_PARTS]; /* before their weights; only for the reader */
    int64_t targets;
    int64_t correct; /* that were the network's first choice; 0 if it makes none */
    int64_t skipped; /* examples that a part could not use */
} Losses;

void losses_add(Losses *sums, const Losses *more);

/* How the weights did on the held-out data. */
typedef struct {
    Losses losses;
    double figure;
    size_t samples; /* that the figure was measured on; at least 1 */
} Validation;

/* The one number by which epochs are ranked, averaged and stopped. */
typedef struct {
    const char *key;   /* stored as valid_KEY, average_KEY and original_KEY */
    const char *name;  /* in a sentence */
    const char *unit;  /* after a value */
    const char *title; /* of its chart */
    bool lower_is_better;
    double (*standard_error)(double figure, size_t samples); /* optional */
} Figure;

/* The standard error of a figure that is a share of its samples, in per cent. */
double percentage_standard_error(double figure, size_t samples);

static inline bool figure_is_better(const Figure *figure, double value, double other)
{
    return figure->lower_is_better ? value < other : value > other;
}

/* Whether it is worse than another, on the same samples, by more than two standard errors. */
bool figure_is_clearly_worse(const Figure *figure, const Validation *validation, double other);

/* Keys are stored in checkpoints and head the columns of metrics.tsv, so they never change. */
typedef struct {
    Figure figure;
    struct {
        const char *key;   /* its column is KEY_loss; NULL after the last */
        const char *label; /* in the chart; NULL after the last that is drawn */
    } parts[LOSS_PARTS];
    const char *accuracy_title;  /* of the chart of `correct`, or NULL */
    const char *speed_unit;      /* after the work done in a second */
    const char *skipped_warning; /* after the count of `skipped`, if there can be any */
} Measures;

#endif
