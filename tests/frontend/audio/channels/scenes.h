/* Recordings of made-up talkers and noises, on several channels. */
#ifndef ASR_TESTS_FRONTEND_SCENES_H
#define ASR_TESTS_FRONTEND_SCENES_H

#include "tests/frontend/audio/recordings.h"

enum { SECONDS = 12, LENGTH = SECONDS * RATE, MOST_CHANNELS = 8 };

typedef float Sound[LENGTH];

/* From -1 to 1. */
static inline double draw(uint32_t *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return *seed / 2147483648.0 - 1;
}

/* Syllables of 0.16 s, each with its own gliding pitch and formants. Its level is about -26 dB. */
static inline void add_talker(float *sound, uint32_t seed, double from, double to)
{
    enum { SYLLABLE = RATE * 16 / 100 };
    for (int first = (int)(from * RATE); first + SYLLABLE <= to * RATE; first += SYLLABLE) {
        double pitch = 150 + 50 * draw(&seed), glide = 0.2 * draw(&seed);
        double low = 600 + 300 * draw(&seed), high = 2100 + 1000 * draw(&seed);
        for (int k = 1; k * pitch < 3700; k++) {
            double hertz = k * pitch, phase = 3 * draw(&seed);
            double size = 0.002 + 0.08 * exp(-pow((hertz - low) / 150, 2)) +
                          0.05 * exp(-pow((hertz - high) / 250, 2));
            for (int i = 0; i < SYLLABLE; i++) {
                double part = (double)i / SYLLABLE;
                phase += 2 * M_PI * hertz * (1 + glide * part) / RATE;
                sound[first + i] += (float)(size * 4 * part * (1 - part) * sin(phase));
            }
        }
    }
}

static inline void add_noise(float *sound, uint32_t seed, double size)
{
    for (int i = 0; i < LENGTH; i++) sound[i] += (float)(size * draw(&seed));
}

static inline void add_sound(float *sound, const float *other, double gain, int delay)
{
    for (int i = delay; i < LENGTH; i++) sound[i] += (float)(gain * other[i - delay]);
}

/* As WAV with no channel mask. Returns the name. */
static inline const char *save_scene(const char *name, Sound *channels, int count)
{
    Buffer bytes = wav_header((WavFormat){3, count, RATE, 32, 4}, LENGTH);
    for (int i = 0; i < LENGTH; i++) {
        for (int c = 0; c < count; c++) buffer_append(&bytes, &channels[c][i], sizeof(float));
    }
    return save(name, bytes);
}

/* The gain with which `part` is in `whole` between two times, by least squares. */
static inline double gain_of(const float *whole, const float *part, double from, double to)
{
    double products = 0, squares = 0;
    for (int i = (int)(from * RATE); i < to * RATE; i++) {
        products += (double)whole[i] * part[i];
        squares += (double)part[i] * part[i];
    }
    return products / squares;
}

#define assert_between(value, least, most)                                                         \
    do {                                                                                           \
        double found = (value);                                                                    \
        if (!(found >= (least) && found <= (most))) fail_msg("%s is %g", #value, found);           \
    } while (0)

#endif
