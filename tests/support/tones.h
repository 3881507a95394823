/* A language of tones, and the small model that has learned it. */
#ifndef ASR_TESTS_SUPPORT_TONES_H
#define ASR_TESTS_SUPPORT_TONES_H

#include "tests/support/testing.h"

/* Trained on texts of up to four words, with windows of 3 s. It stands for the folders of format
 * version 1 that users keep, so it must never be made again. */
#define TONE_MODEL "tests/fixtures/tones-v1"

/* Each character of a text lasts so long, and there is one of silence at each end. */
#define TONE_SECONDS 0.16

/* Appends float samples: a tone for each letter from a to e, and faint noise for a space. */
void tones_speak(const char *text, Buffer *samples);

/* Writes float samples as a WAV file in the scratch folder, and returns its path. */
const char *samples_file(const char *name, const Buffer *samples);

/* Both at once. */
const char *tones_file(const char *name, const char *text);

#endif
