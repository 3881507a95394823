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

static void judge_block(SoundMeter *meter)
{
    double mean = meter->sum / BLOCK_SAMPLES, power = meter->squares / BLOCK_SAMPLES - mean * mean;
    meter->sum = meter->squares = meter->count = 0;
    if (power < SILENT) return;
    meter->floor = meter->floor > 0 ? fmin(power, meter->floor * FLOOR_RISE) : power;
    if (power > LOUD || (power > AUDIBLE && power > ABOVE_FLOOR * meter->floor))
        meter->seconds += (double)BLOCK_SAMPLES / ASR_SAMPLE_RATE;
}

void sound_meter_add(SoundMeter *meter, const float *samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        meter->sum += samples[i];
        meter->squares += (double)samples[i] * samples[i];
        if (++meter->count == BLOCK_SAMPLES) judge_block(meter);
    }
}
