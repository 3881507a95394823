#include "recipes/speech-detector/synthetic.h"

#include <math.h>

#include "asr.h"
#include "base/random.h"

enum { FORMANTS = 3, BLOCK = 80, MOST_HARMONICS = 60 };

float dice_between(Dice *dice, double least, double most)
{
    return (float)(least + (most - least) * random_uniform(dice->key, dice->count++));
}

uint64_t dice_key(Dice *dice)
{
    return random_mix(dice->key, dice->count++);
}

void synthesise_hiss(Dice *dice, float *samples, int count)
{
    for (int i = 0; i < count; i++) samples[i] = dice_between(dice, -0.1, 0.1);
}

typedef struct {
    float pitch, arch, tremor, jitter, tilt, breath;
    float formants[FORMANTS];
} Voice;

static float loudness_at(const Voice *voice, float hertz)
{
    float sum = 0.05f;
    for (int i = 0; i < FORMANTS; i++) sum += 1 / (1 + powf((hertz - voice->formants[i]) / 250, 2));
    return sum * powf(hertz / voice->pitch, -voice->tilt);
}

static void add_burst(const Voice *voice, Dice *dice, float *samples, int count)
{
    float phase = 0, base = voice->pitch * dice_between(dice, 0.9, 1.1), drift = 0;
    float slope = dice_between(dice, -0.25, 0.15), attack = dice_between(dice, 3, 30);
    for (int first = 0; first + BLOCK <= count; first += BLOCK) {
        float share = (float)first / (float)count, gains[MOST_HARMONICS];
        drift = 0.8f * drift + voice->jitter * dice_between(dice, -1, 1);
        float pitch = base * (1 + voice->arch * sinf((float)M_PI * share) + slope * share + drift +
                              voice->tremor * sinf(45.0f * (float)first / ASR_SAMPLE_RATE));
        int harmonics = (int)fminf(MOST_HARMONICS, 7800 / pitch);
        for (int h = 0; h < harmonics; h++) gains[h] = loudness_at(voice, pitch * (float)(h + 1));
        float envelope = 0.05f * fminf(1, attack * fminf(share, 1 - share));
        for (int i = first; i < first + BLOCK; i++) {
            phase = fmodf(phase + 2 * (float)M_PI * pitch / ASR_SAMPLE_RATE, 2 * (float)M_PI);
            /* Each harmonic follows from the two below it. */
            float twice = 2 * cosf(phase), below = 0, wave = sinf(phase);
            float sum = voice->breath * dice_between(dice, -1, 1);
            for (int h = 0; h < harmonics; h++) {
                sum += gains[h] * wave;
                float next = twice * wave - below;
                below = wave;
                wave = next;
            }
            samples[i] += envelope * sum;
        }
    }
}

void synthesise_calls(Dice *dice, float *samples, int count)
{
    Voice voice = {.pitch = expf(dice_between(dice, log(300), log(900)))};
    bool engine = dice_between(dice, 0, 1) < 0.15f;
    if (engine) voice.pitch /= 4;
    voice.arch = dice_between(dice, 0, 0.35);
    voice.tremor = dice_between(dice, 0, 0.03);
    voice.jitter = powf(dice_between(dice, 0, 0.3), 3);
    voice.tilt = dice_between(dice, 0, 1.5);
    voice.breath = powf(dice_between(dice, 0, 0.9), 3);
    for (int i = 0; i < FORMANTS; i++)
        voice.formants[i] = dice_between(dice, 700 + 900 * i, 1400 + 1500 * i);
    double usual = engine ? 3 : exp((double)dice_between(dice, log(0.2), log(1.8)));
    for (int i = 0; i < count; i++) samples[i] = 0;
    for (int at = 0; at < count;) {
        int length = (int)fminf(dice_between(dice, 0.5 * usual, 1.5 * usual) * ASR_SAMPLE_RATE,
                                (float)(count - at));
        add_burst(&voice, dice, samples + at, length);
        at += length + (int)(dice_between(dice, 0.05, 0.6) * ASR_SAMPLE_RATE);
    }
}
