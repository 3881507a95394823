/* Sounds that recordings are short of. */
#ifndef ASR_RECIPES_SYNTHETIC_H
#define ASR_RECIPES_SYNTHETIC_H

#include <stdint.h>

/* A sequence of random numbers. Start from {key}. */
typedef struct {
    uint64_t key, count;
} Dice;

float dice_between(Dice *dice, double least, double most);
uint64_t dice_key(Dice *dice);

void synthesise_hiss(Dice *dice, float *samples, int count);

/* Bursts of a harmonic tone with fixed resonances: cries, howls, sirens, engines and beeps. Unlike
 * speech, it has neither consonants nor changing vowels. */
void synthesise_calls(Dice *dice, float *samples, int count);

#endif
