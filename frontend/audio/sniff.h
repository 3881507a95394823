/* Tells recordings from other files at the cost of one short read. */
#ifndef ASR_FRONTEND_AUDIO_SNIFF_H
#define ASR_FRONTEND_AUDIO_SNIFF_H

#include <stdbool.h>

/* Whether a regular file begins as audio or video does. False if it cannot be read. */
bool sniff_recording(const char *path);

#endif
