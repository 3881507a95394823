/* From spectra to sound, by fast Griffin-Lim (Perraudin, Balazs and Søndergaard, 2013). It starts
 * from pulses at the pitch, and holds only each mel band to its magnitude, so the harmonics that a
 * wide band cannot tell apart are kept. One belongs to one thread at a time. */
#ifndef ASR_SYNTHESIZE_VOCODER_H
#define ASR_SYNTHESIZE_VOCODER_H

#include "frontend/features/spectrum.h"

/* Start from {0}. */
typedef struct {
    Fft fft;
    Buffer signals;
} Vocoder;

/* Appends count * SPECTRUM_HOP floats within full scale. */
bool vocoder_run(Vocoder *vocoder, const MelBank *bank, const SpeechFrame *frames, int count,
                 uint64_t key, Buffer *samples, Error *error);
void vocoder_free(Vocoder *vocoder);

#endif
