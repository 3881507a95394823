/* Tells sound from silence and from the steady noise of a quiet room, and notices samples that
 * have been read in the wrong format. */
#ifndef ASR_CLI_STREAM_SOUND_METER_H
#define ASR_CLI_STREAM_SOUND_METER_H

#include <stdbool.h>
#include <stddef.h>

/* Start from {0}. */
typedef struct {
    double sum, squares; /* of the block so far */
    double steps[2];     /* the squares of its changes, up to even and to odd samples */
    int count;
    float last;
    double floor;   /* the power of the quietest recent block */
    double seconds; /* of sound so far */
    double garbled; /* those of them that no microphone would give */
} SoundMeter;

void sound_meter_add(SoundMeter *meter, const float *samples, size_t count);

/* Whether nearly all of two seconds of sound or more is garbled. Speech is so only in a hiss. */
bool sound_meter_is_garbled(const SoundMeter *meter);

#endif
