/* Where a run stands, and what each of its epochs measured. */
#ifndef ASR_TRAIN_LOOP_HISTORY_H
#define ASR_TRAIN_LOOP_HISTORY_H

#include "train/tasks/recognition/objective.h"

enum { MAX_EPOCHS = 10000, MAX_AVERAGED = 100 };

/* Losses are per token, and accuracies and WER per cent. */
typedef enum {
    METRIC_UPDATES, /* since the run began; so too METRIC_SECONDS */
    METRIC_SECONDS,
    METRIC_LEARNING_RATE,
    METRIC_LOSS,
    METRIC_ATTENTION_LOSS,
    METRIC_CTC_LOSS,
    METRIC_GUIDE_LOSS,
    METRIC_ACCURACY,
    METRIC_VALID_LOSS,
    METRIC_VALID_ACCURACY,
    METRIC_VALID_WER,
    METRIC_COUNT
} Metric;

extern const char *const metric_names[METRIC_COUNT];

typedef struct {
    double values[METRIC_COUNT]; /* NAN where not measured */
} EpochMetrics;

/* Start from {0}. Epochs are numbered from 1. */
typedef struct {
    EpochMetrics *epochs; /* those completed */
    int count;

    int batch;     /* the next, of the epoch in progress */
    Losses losses; /* of its batches so far */
    int skipped;   /* the latest updates, in a row, that were not finite */
    double seconds, learning_rate;

    bool finished;
    bool has_original_wer;
    double original_wer; /* before a fine-tuning */
    int averaged;        /* epochs in the average that was tried at the end, or 0 */
    double average_wer;  /* its WER */
    bool average_kept;   /* else the final model is the best epoch's */
} History;

static inline double history_metric(const History *history, int epoch, Metric metric)
{
    return history->epochs[epoch - 1].values[metric];
}

bool history_add(History *history, const EpochMetrics *metrics, Error *error);
void history_free(History *history);

/* Lists at most `most` validated epochs by rising WER, later ones first among equals, and returns
 * their number. */
int history_rank(const History *history, int most, int *epochs);

/* The first of those, or 0. */
int history_best(const History *history);

/* Of the model that a finished run leaves. */
double history_final_wer(const History *history);

/* From the epoch that first reached the lowest WER to the last one validated. */
int history_epochs_without_gain(const History *history);

#endif
