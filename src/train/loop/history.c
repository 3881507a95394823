#include "train/loop/history.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

MetricKey figure_key(const Measures *measures, const char *prefix)
{
    MetricKey key;
    snprintf(key.text, sizeof key.text, "%s_%s", prefix, measures->figure.key);
    return key;
}

MetricKey metric_key(const Measures *measures, Metric metric)
{
    static const char *const fixed[METRIC_COUNT] = {
        [METRIC_UPDATES] = "updates",
        [METRIC_SECONDS] = "seconds",
        [METRIC_LEARNING_RATE] = "learning_rate",
        [METRIC_LOSS] = "loss",
        [METRIC_ACCURACY] = "accuracy",
        [METRIC_VALID_LOSS] = "valid_loss",
        [METRIC_VALID_ACCURACY] = "valid_accuracy",
    };
    if (metric == METRIC_FIGURE) return figure_key(measures, "valid");
    bool is_part = metric >= METRIC_FIRST_PART && metric < METRIC_FIRST_PART + LOSS_PARTS;
    const char *name = is_part ? measures->parts[metric - METRIC_FIRST_PART].key : fixed[metric];
    MetricKey key = {""};
    if (name) snprintf(key.text, sizeof key.text, "%s%s", name, is_part ? "_loss" : "");
    return key;
}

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

static double figure_of(const History *history, int epoch)
{
    return history_metric(history, epoch, METRIC_FIGURE);
}

bool history_original_beats(const History *history, double figure)
{
    return figure_is_better(&history->measures->figure, history->original_figure, figure);
}

static bool is_better(const History *history, int epoch, int other)
{
    if (history->ranks_by_loss && !history_original_beats(history, figure_of(history, epoch)) &&
        !history_original_beats(history, figure_of(history, other)))
        return history_metric(history, epoch, METRIC_VALID_LOSS) <
               history_metric(history, other, METRIC_VALID_LOSS);
    return figure_is_better(&history->measures->figure, figure_of(history, epoch),
                            figure_of(history, other));
}

int history_rank(const History *history, int most, int *epochs)
{
    int count = 0;
    for (int epoch = 1; epoch <= history->count; epoch++) {
        if (isnan(figure_of(history, epoch))) continue;
        int place = count;
        for (; place > 0 && !is_better(history, epochs[place - 1], epoch); place--) {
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

double history_final_figure(const History *history)
{
    int best = history_best(history);
    return history->average_kept ? history->average_figure : best ? figure_of(history, best) : NAN;
}

int history_epochs_without_gain(const History *history)
{
    int gained = 0, validated = 0;
    for (int epoch = 1; epoch <= history->count; epoch++) {
        if (isnan(figure_of(history, epoch))) continue;
        validated = epoch;
        if (!gained || is_better(history, epoch, gained)) gained = epoch;
    }
    return validated - gained;
}
