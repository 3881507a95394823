/* The small random Parakeets that tests/reference/parakeet_random.py writes. Any speech makes them
 * write nonsense, with pauses between its tokens. */
#ifndef ASR_TESTS_SUPPORT_PARAKEETS_H
#define ASR_TESTS_SUPPORT_PARAKEETS_H

#include "tests/support/models.h"

#define RANDOM_PARAKEET_TDT "tests/fixtures/parakeet-tdt"
#define RANDOM_PARAKEET_RNNT "tests/fixtures/parakeet-rnnt"
#define RANDOM_PARAKEET_CTC "tests/fixtures/parakeet-ctc"

typedef enum { PARAKEET_TDT, PARAKEET_RNNT, PARAKEET_CTC, PARAKEET_KINDS } ParakeetKind;

const char *parakeet_folder(ParakeetKind kind);

/* Stays open until the program exits. */
const Model *random_parakeet(ParakeetKind kind, bool quantized);

/* A copy in the scratch folder, which replaces the last. */
const char *copy_parakeet(ParakeetKind kind);

#endif
