#include "train/loop/history.h"

#include <math.h>
#include <stdlib.h>

const char *const metric_names[METRIC_COUNT] = {
    [METRIC_UPDATES] = "updates",
    [METRIC_SECONDS] = "seconds",
    [METRIC_LEARNING_RATE] = "learning_rate",
    [METRIC_LOSS] = "loss",
    [METRIC_ATTENTION_LOSS] = "attention_loss",
    [METRIC_CTC_LOSS] = "ctc_loss",
    [METRIC_GUIDE_LOSS] = "guide_loss",
    [METRIC_ACCURACY] = "accuracy",
    [METRIC_VALID_LOSS] = "valid_loss",
    [METRIC_VALID_ACCURACY] = "valid_accuracy",
    [METRIC_VALID_WER] = "valid_wer",
};

bool history_add(History *history, const EpochMetrics *metrics, Error *error)
{
    EpochMetrics *epochs = reallocarray(history->epochs, history->count + 1, sizeof *epochs);
    if (!epochs) return FAIL_MEMORY(error);
    history->epochs = epochs;
    epochs[history->count++] = *metrics;
    return true;
}

void history_free(History *history)
{
    free(history->epochs);
    *history = (History){0};
}

static double wer_of(const History *history, int epoch)
{
    return history_metric(history, epoch, METRIC_VALID_WER);
}

int history_rank(const History *history, int most, int *epochs)
{
    int count = 0;
    for (int epoch = 1; epoch <= history->count; epoch++) {
        double wer = wer_of(history, epoch);
        if (isnan(wer)) continue;
        int place = count;
        for (; place > 0 && wer <= wer_of(history, epochs[place - 1]); place--) {
            if (place < most) epochs[place] = epochs[place - 1];
        }
        if (place < most) epochs[place] = epoch;
        if (count < most) count++;
    }
    return count;
}

int history_best(const History *history)
{
    int best = 0;
    history_rank(history, 1, &best);
    return best;
}

double history_final_wer(const History *history)
{
    int best = history_best(history);
    return history->average_kept ? history->average_wer : best ? wer_of(history, best) : NAN;
}

int history_epochs_without_gain(const History *history)
{
    int gained = 0, validated = 0;
    for (int epoch = 1; epoch <= history->count; epoch++) {
        if (isnan(wer_of(history, epoch))) continue;
        validated = epoch;
        if (!gained || wer_of(history, epoch) < wer_of(history, gained)) gained = epoch;
    }
    return validated - gained;
}
