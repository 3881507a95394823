/* The spectra that a voice learns and writes. Their window is long enough to tell harmonics apart,
 * which log_mel.h's is not. */
#ifndef ASR_FRONTEND_FEATURES_SPECTRUM_H
#define ASR_FRONTEND_FEATURES_SPECTRUM_H

#include "base/buffer.h"
#include "frontend/audio/fft.h"

enum { SPECTRUM_WINDOW = 1024, SPECTRUM_HOP = 256, SPECTRUM_BANDS = 80 };
enum { SPECTRUM_BINS = SPECTRUM_WINDOW / 2 };

#define SPECTRUM_FRAMES_PER_SECOND ((double)ASR_SAMPLE_RATE / SPECTRUM_HOP)

/* Added to each band, so that nothing is spent on the shape of silence. 55 dB below speech. */
#define SPECTRUM_FLOOR 1e-4f

/* Frame t is centred on sample t * SPECTRUM_HOP. */
typedef struct {
    float bands[SPECTRUM_BANDS]; /* ln(magnitude + SPECTRUM_FLOOR); white noise gives its RMS */
    float pitch;                 /* ln(Hz), carried on through frames that have none */
    float voicing;               /* from 0 for noise to 1 for a periodic sound */
} SpeechFrame;

/* Triangles on the mel scale. Bin i lies on the rise of one band, at `height`, and on the fall of
 * the band before. Read-only once made. */
typedef struct {
    float window[SPECTRUM_WINDOW];     /* Hann's */
    int first_bin[SPECTRUM_BANDS + 2]; /* of each rise, of the last fall, and SPECTRUM_BINS */
    float height[SPECTRUM_BINS];
    float inverse_area[SPECTRUM_BANDS];
} MelBank;

void mel_bank_init(MelBank *bank);

/* Each band's weighted mean of values[SPECTRUM_BINS]. */
void mel_bank_average(const MelBank *bank, const float *values, float *bands);

/* The other way: each bin's value, on straight lines between the bands'. */
void mel_bank_spread(const MelBank *bank, const float *bands, float *values);

/* Transforms SPECTRUM_WINDOW samples into `fft->output`, and gives their magnitudes[SPECTRUM_BINS]
 * in the unit of SpeechFrame. */
void spectrum_transform(const MelBank *bank, Fft *fft, const float *samples, float *magnitudes);

/* How far the harmonics of this pitch, in ln(Hz), lift each band above a flat spectrum, as a
 * logarithm. */
void spectrum_harmonics(const MelBank *bank, float pitch, float *bands);

/* Appends the frames of a recording, which is first brought to one loudness. The silence at its
 * ends is left out, but for about 0.15 s. Fails if it is silent throughout. */
bool spectrum_analyse(const MelBank *bank, const float *samples, size_t count, Buffer *frames,
                      Error *error);

#endif
