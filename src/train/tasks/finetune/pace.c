#include "train/tasks/finetune/pace.h"

#include <math.h>

#define LEAST_SHARE 0.001

double pace_seconds(const Pace *pace, const FinetuneConfig *config)
{
    const LoopSettings *loop = &config->common.loop;
    int validations = 1 + (loop->average > 1); /* of the original, and of the average */
    for (int epoch = 1; epoch <= loop->epochs; epoch++)
        validations += schedule_validates(&(Schedule){loop, .epochs = loop->epochs}, epoch);
    return config->epoch_share * (pace->first_epoch + (loop->epochs - 1) * pace->later_epoch) +
           validations * pace->validation;
}

void pace_fit(const Pace *pace, FinetuneConfig *config)
{
    double budget = 60 * config->minutes;
    int *epochs = &config->common.loop.epochs;
    while (*epochs > 1 && pace_seconds(pace, config) > budget) --*epochs;
    double excess = pace_seconds(pace, config) - budget;
    if (excess <= 0) return;
    double share = config->epoch_share - excess / pace->first_epoch;
    config->epoch_share = fmax(floor(share / LEAST_SHARE), 1) / (1 / LEAST_SHARE);
}
