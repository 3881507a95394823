/* Estimates how much of another channel's sound leaks into our own.
 *
 * Where both hold the same sound, the fine structure of their spectra matches. The ratios of their
 * levels in such chunks form a cluster for each talker: the lowest is the other's, and the highest
 * is ours, whatever the gains. Two channels that are each other's "other" reach opposite verdicts,
 * so that every sound stays in one of them. */
#ifndef ASR_FRONTEND_AUDIO_CHANNELS_LEAK_H
#define ASR_FRONTEND_AUDIO_CHANNELS_LEAK_H

#include "frontend/audio/channels/bands.h"

/* In frames of a BandMeter: both are 0.5 s. */
enum { CHUNK_FRAMES = 32, LONGEST_LAG = 32 };

enum { FINE_BINS = 96, FINE_FRAMES = CHUNK_FRAMES + 2 * LONGEST_LAG, KEPT_MATCHES = 256 };

/* The ripple that harmonics and formants leave on a channel's latest spectra. Start from {0}. */
typedef struct {
    float frames[FINE_FRAMES][FINE_BINS]; /* a ring */
    float energies[FINE_FRAMES];
} FineStructure;

/* Adds the meter's latest frame. */
void fine_structure_add(FineStructure *fine, const BandMeter *meter, int channel);

/* Our power is the other's, `lag` frames earlier, times `gains`. */
typedef struct {
    bool exists;
    int lag;
    int matches; /* the chunks that showed it */
    float gains[BANDS];
    float level;  /* the same, as one figure in dB */
    float margin; /* a ratio of powers: sound that exceeds the leak by more is our own */
} Leak;

typedef struct {
    bool matches;
    bool is_copy; /* the two are as good as identical */
    bool has_sound;
    int lag;
    float level, bands[BANDS]; /* ours over the other's, in dB */
} ChunkMatch;

enum { LAGS = 2 * LONGEST_LAG + 1, LEVEL_BINS = 40 };

/* Correlations, summed over recent chunks of about one level. */
typedef struct {
    float sums[LAGS];
    float variance; /* of a sum, by chance */
} LagEvidence;

/* Start from {own, other}, which count from 0. */
typedef struct {
    int own, other;
    Leak leak;
    bool has_two_talkers; /* then these are the levels of their clusters */
    float low, high;
    LagEvidence evidence[LEVEL_BINS];
    int64_t count;
    ChunkMatch matches[KEPT_MATCHES]; /* a ring */
} LeakEstimator;

/* Compares the chunk that begins at frame `first`, and updates `leak`. `fine` has every channel's,
 * and reaches LONGEST_LAG beyond the chunk, or to the end of the audio. */
ChunkMatch leak_observe(LeakEstimator *estimator, const BandMeter *meter, const FineStructure *fine,
                        int64_t first);

/* The power of a channel's background in each band, from the 4 s before frame `end`. */
enum { FLOOR_FRAMES = 256 };
void leak_noise_floor(const BandMeter *meter, int channel, int64_t end, float *floor);

#endif
