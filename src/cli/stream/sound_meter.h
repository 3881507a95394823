/* Tells sound from silence and from the steady noise of a quiet room. */
#ifndef ASR_CLI_STREAM_SOUND_METER_H
#define ASR_CLI_STREAM_SOUND_METER_H

#include <stddef.h>

/* Start from {0}. */
typedef struct {
    double sum, squares; /* of the block so far */
    int count;
    double floor;   /* the power of the quietest recent block */
    double seconds; /* of sound so far */
} SoundMeter;

void sound_meter_add(SoundMeter *meter, const float *samples, size_t count);

#endif
