/* The tiny random speaker networks. They hear one person speak throughout, whatever the sound. */
#ifndef ASR_TESTS_SUPPORT_SPEAKERS_H
#define ASR_TESTS_SUPPORT_SPEAKERS_H

#include "tests/support/testing.h"

/* For the programs that a test starts, which may then download nothing. */
static inline void use_random_speaker_model(void)
{
    char *folder = realpath("tests/fixtures/speakers-random", NULL);
    assert_non_null(folder);
    setenv("ASR_SPEAKER_MODEL", folder, 1);
    setenv("HF_HUB_OFFLINE", "1", 1);
    setenv("HF_HOME", scratch_path("hub"), 1);
    unsetenv("HF_HUB_CACHE");
    free(folder);
}

#endif
