#include "train/loop/schedule.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_PLANNED_EPOCHS = 200 };

Schedule schedule_plan(const LoopSettings *settings, int batches, int ranks)
{
    int each = MAX(howmany(batches, settings->accumulate), 1), epochs = settings->epochs;
    if (!epochs) epochs = MAX(MIN(settings->updates / each, MOST_PLANNED_EPOCHS), 1);
    int64_t updates = (int64_t)epochs * howmany(each, ranks);
    return (Schedule){settings, epochs, updates, MAX(MIN(settings->warmup, updates / 10), 1)};
}

double schedule_learning_rate(const Schedule *schedule, int64_t update, double progress)
{
    double peak = schedule->settings->adam.learning_rate;
    double warmed = (double)update / (double)schedule->warmup;
    if (warmed <= 1) return peak * warmed;
    if (schedule->settings->decay == DECAY_INVERSE_SQRT) return peak / sqrt(warmed);

    double start = (double)(schedule->warmup - 1) / (double)schedule->updates;
    double decayed = fmax(progress - start, 0) / (1 - start);
    bool linear = schedule->settings->decay == DECAY_LINEAR;
    return peak * (linear ? 1 - decayed : (1 + cos(M_PI * decayed)) / 2);
}

bool schedule_validates(const Schedule *schedule, int epoch)
{
    return epoch % schedule->settings->valid_every == 0 ||
           epoch > schedule->epochs - schedule->settings->average;
}
