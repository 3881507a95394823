/* Random numbers as pure functions of a key, so that they depend on no order of evaluation. */
#ifndef ASR_BASE_RANDOM_H
#define ASR_BASE_RANDOM_H

#include <stdint.h>
#include <string.h>

/* Derives a key from a key and a value, with the SplitMix64 finaliser. */
static inline uint64_t random_mix(uint64_t key, uint64_t value)
{
    uint64_t z = key * 0xd1342543de82ef95U + (value + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* The `index`th number of a key's sequence, uniform in [0, 1). */
static inline double random_uniform(uint64_t key, uint64_t index)
{
    return (double)(random_mix(key, index) >> 11) * 0x1p-53;
}

/* Derives a key from a key and a string of bytes, whose size counts too. */
static inline uint64_t random_mix_bytes(uint64_t key, const void *bytes, size_t size)
{
    uint64_t word = 0;
    const uint8_t *at = bytes, *end = at + size;
    for (; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        key = random_mix(key, word);
    }
    for (word = size; at < end; at++) word = word << 8 | *at;
    return random_mix(key, word);
}

/* Fills `order` with 0 to count - 1, shuffled. */
static inline void random_permutation(uint64_t key, size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = random_mix(key, i) % (i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}

#endif
