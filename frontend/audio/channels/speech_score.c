#include "frontend/audio/channels/speech_score.h"

#include <math.h>
#include <sys/param.h>

enum {
    COMPARED_STEPS = 2, /* apart */
    PEAK_RANK = 4,      /* so that a click is not the peak */
    FEWEST_CHANGES = 4,
};

#define LOUD_POWER_RATIO 0.063F /* 12 dB below the peak */
#define FLOOR_DB 40             /* below the peak; the bands are not followed further down */
#define LEAKAGE_RATIO 1e-6F     /* of hum's power into the other bands, through the window */

void speech_history_add(SpeechHistory *history, const float *bands)
{
    int64_t at = history->count++ % SCORED_STEPS;
    float speech = speech_band_power(bands), all = speech + bands[0] + bands[BANDS - 1];
    history->steps[at].speech = speech;
    history->steps[at].all = all;
    for (int b = 0; b < SPEECH_BANDS; b++)
        history->steps[at].bands[b] =
            10 * log10f(bands[FIRST_SPEECH_BAND + b] + all * LEAKAGE_RATIO);
}

static float find_peak(const SpeechHistory *history, int count)
{
    float highest[PEAK_RANK] = {0};
    for (int i = 0; i < count; i++) {
        float power = history->steps[i].speech;
        for (int rank = 0; rank < PEAK_RANK; rank++) {
            float lower = MIN(power, highest[rank]);
            highest[rank] = MAX(power, highest[rank]);
            power = lower;
        }
    }
    return MAX(highest[PEAK_RANK - 1], LEAST_BAND_POWER);
}

/* The variance among the bands of their changes, so that a change of level alone gives none. */
static float change_of_shape(const float *before, const float *after, float floor)
{
    float sum = 0, squares = 0;
    for (int b = 0; b < SPEECH_BANDS; b++) {
        float change = MAX(after[b], floor) - MAX(before[b], floor);
        sum += change;
        squares += change * change;
    }
    return MAX(squares - sum * sum / SPEECH_BANDS, 0) / SPEECH_BANDS;
}

SpeechScore speech_score(const SpeechHistory *history)
{
    int count = (int)MIN(history->count, SCORED_STEPS), changes = 0;
    SpeechScore score = {.peak = find_peak(history, count)};
    for (int i = 0; i < count; i++) {
        score.mean += history->steps[i].speech / (float)count;
        score.mean_of_all += history->steps[i].all / (float)count;
    }
    float floor = 10 * log10f(score.peak) - FLOOR_DB, sum = 0;
    for (int64_t i = history->count - count; i + COMPARED_STEPS < history->count; i++) {
        int64_t before = i % SCORED_STEPS, after = (i + COMPARED_STEPS) % SCORED_STEPS;
        if (MAX(history->steps[before].speech, history->steps[after].speech) <
            score.peak * LOUD_POWER_RATIO)
            continue;
        sum += change_of_shape(history->steps[before].bands, history->steps[after].bands, floor);
        changes++;
    }
    score.change = sqrtf(sum / (float)MAX(changes, FEWEST_CHANGES));
    return score;
}
