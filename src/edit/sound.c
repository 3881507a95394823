#include "edit/sound.h"

#include <math.h>
#include <stdlib.h>

#include "frontend/audio/audio.h"

enum { LEVEL_SAMPLES = ASR_SAMPLE_RATE / 50, BLOCK_SAMPLES = 500 * LEVEL_SAMPLES };

struct SoundStream {
    AudioReader *reader;
    bool as_levels;
    double samples_left;
    float block[BLOCK_SAMPLES];
};

SoundStream *sound_open(SoundWish wish, Error *error)
{
    SoundStream *sound = allocate(1, sizeof *sound, error);
    if (!sound) return NULL;
    char track[16];
    snprintf(track, sizeof track, "%d", wish.track);
    sound->as_levels = wish.as_levels;
    sound->samples_left = round((wish.end - wish.start) * ASR_SAMPLE_RATE);
    sound->reader = wish.track ? audio_open_track(wish.path, (TrackWish){.named = track}, error)
                               : audio_open(wish.path, error);
    if (sound->reader &&
        (!wish.channel || audio_select_channel(sound->reader, wish.channel, error)) &&
        (wish.start <= 0 || audio_seek(sound->reader, wish.start, error)))
        return sound;
    sound_close(sound);
    return NULL;
}

static void append_levels(Buffer *out, const float *samples, size_t count)
{
    for (size_t first = 0; first < count; first += LEVEL_SAMPLES) {
        float peak = 0;
        for (size_t i = first; i < count && i < first + LEVEL_SAMPLES; i++)
            peak = fabsf(samples[i]) > peak ? fabsf(samples[i]) : peak;
        buffer_append(out, &(uint8_t){(uint8_t)lrintf(255 * sqrtf(fminf(peak, 1)))}, 1);
    }
}

static void append_samples(Buffer *out, const float *samples, size_t count)
{
    uint8_t *bytes = buffer_extend(out, 2 * count);
    for (size_t i = 0; bytes && i < count; i++) {
        uint16_t value = (uint16_t)lrintf(INT16_MAX * fmaxf(-1, fminf(samples[i], 1)));
        bytes[2 * i] = value & 0xff;
        bytes[2 * i + 1] = value >> 8;
    }
}

bool sound_read(SoundStream *sound, Buffer *out)
{
    Error ignored;
    size_t count = 0;
    if (!(sound->samples_left >= 1) ||
        !audio_read(sound->reader, sound->block, (size_t)fmin(BLOCK_SAMPLES, sound->samples_left),
                    &count, &ignored))
        return false;
    sound->samples_left -= (double)count;
    if (count) (sound->as_levels ? append_levels : append_samples)(out, sound->block, count);
    return count > 0;
}

void sound_close(SoundStream *sound)
{
    if (sound) audio_close(sound->reader);
    free(sound);
}
