#include "cli/stream/sound_meter.h"

#include <math.h>

#include "asr.h"

/* Powers, with full scale at 1: -80, -50 and -30 dB. */
#define SILENT 1e-8
#define AUDIBLE 1e-5
#define LOUD 1e-3

/* Audible sound must be 13 dB above a floor that rises by 2 dB a second. */
#define ABOVE_FLOOR 20
#define FLOOR_RISE 1.05

/* Long enough that a rumble's level is steady. */
enum { BLOCK_SAMPLES = ASR_SAMPLE_RATE / 10 };

/* Samples of another size or byte order leap about, or lie at full scale. Those of two channels
 * come in pairs. */
static bool is_garbled(const SoundMeter *meter, double power)
{
    double even = meter->steps[0], odd = meter->steps[1];
    return (even + odd) / BLOCK_SAMPLES > 1.5 * power || meter->squares / BLOCK_SAMPLES > 0.5 ||
           fmax(even, odd) > 10 * fmin(even, odd);
}

static void judge_block(SoundMeter *meter)
{
    double mean = meter->sum / BLOCK_SAMPLES, power = meter->squares / BLOCK_SAMPLES - mean * mean;
    if (power < SILENT) return;
    meter->floor = meter->floor > 0 ? fmin(power, meter->floor * FLOOR_RISE) : power;
    if (power <= LOUD && (power <= AUDIBLE || power <= ABOVE_FLOOR * meter->floor)) return;
    double seconds = (double)BLOCK_SAMPLES / ASR_SAMPLE_RATE;
    meter->seconds += seconds;
    if (is_garbled(meter, power)) meter->garbled += seconds;
}

void sound_meter_add(SoundMeter *meter, const float *samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double step = samples[i] - meter->last;
        meter->last = samples[i];
        meter->sum += samples[i];
        meter->squares += (double)samples[i] * samples[i];
        meter->steps[meter->count % 2] += step * step;
        if (++meter->count < BLOCK_SAMPLES) continue;
        judge_block(meter);
        meter->sum = meter->squares = meter->steps[0] = meter->steps[1] = meter->count = 0;
    }
}

bool sound_meter_is_garbled(const SoundMeter *meter)
{
    return meter->seconds >= 2 && meter->garbled > 0.85 * meter->seconds;
}
