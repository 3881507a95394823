/* Where a run stands, and what each of its epochs measured. */
#ifndef ASR_TRAIN_LOOP_HISTORY_H
#define ASR_TRAIN_LOOP_HISTORY_H

#include "base/error.h"
#include "train/loop/measures.h"

enum { MAX_EPOCHS = 10000, MAX_AVERAGED = 100 };

/* Losses are per target, and accuracies per cent. */
typedef enum {
    METRIC_UPDATES, /* since the run began; so too METRIC_SECONDS */
    METRIC_SECONDS,
    METRIC_LEARNING_RATE,
    METRIC_LOSS,
    METRIC_FIRST_PART,
    METRIC_ACCURACY = METRIC_FIRST_PART + LOSS_PARTS,
    METRIC_VALID_LOSS,
    METRIC_VALID_ACCURACY,
    METRIC_FIGURE,
    METRIC_COUNT
} Metric;

typedef struct {
    char text[64];
} MetricKey;

/* As it is stored. Empty for a part that the task's loss lacks. */
MetricKey metric_key(const Measures *measures, Metric metric);

/* "PREFIX_KEY", for the figure. */
MetricKey figure_key(const Measures *measures, const char *prefix);

typedef struct {
    double values[METRIC_COUNT]; /* NAN where not measured */
} EpochMetrics;

/* Start from the measures alone. Epochs are numbered from 1. */
typedef struct {
    const Measures *measures;
    EpochMetrics *epochs; /* those completed */
    int count;

    int batch;     /* the next, of the epoch in progress */
    Losses losses; /* of its batches so far */
    int skipped;   /* the latest updates, in a row, that were not finite */
    double seconds, learning_rate;

    /* Epochs that do as well as the original come first, in the order of their validation loss. */
    bool ranks_by_loss;

    bool finished;
    bool has_original;
    double original_figure; /* of the model that the run started from */
    int averaged;           /* epochs in the average that was tried at the end, or 0 */
    double average_figure;
    bool average_kept;  /* else the final model is the best epoch's */
    bool original_kept; /* in place of either, since it did better */
    bool has_interval;
    double change_low, change_high; /* 95% interval of the final figure less the original's */
} History;

static inline double history_metric(const History *history, int epoch, Metric metric)
{
    return history->epochs[epoch - 1].values[metric];
}

bool history_add(History *history, const EpochMetrics *metrics, Error *error);
void history_free(History *history);

bool history_original_beats(const History *history, double figure);

/* Lists at most `most` validated epochs from the best down, later ones first among equals, and
 * returns their number. */
int history_rank(const History *history, int most, int *epochs);

/* The first of those, or 0. */
int history_best(const History *history);

/* Of the best model that a finished run has trained. */
double history_final_figure(const History *history);

/* From the epoch that first reached the best figure to the last one validated. */
int history_epochs_without_gain(const History *history);

#endif
