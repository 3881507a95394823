/* The loss of either design of voice. Its targets are frames. */
#ifndef ASR_TRAIN_TASKS_VOICE_OBJECTIVE_H
#define ASR_TRAIN_TASKS_VOICE_OBJECTIVE_H

#include "models/voice/network.h"
#include "train/loop/measures.h"

/* The last is of durations, pitch and voicing in one design, and of stopping in the other. */
enum { VOICE_LOSS_SPECTRUM, VOICE_LOSS_ALIGNMENT, VOICE_LOSS_TIMING };

enum { VOICE_GUIDE_NONE, VOICE_GUIDE_DIAGONAL, VOICE_GUIDE_PATH };

typedef struct {
    double dropout, decoder_dropout;
    int prior_updates;
    int guide;
    double guide_weight, guide_width;
    /* Takes normalised bands to cepstra, each scaled by the corpus. */
    float basis[VOICE_CEPSTRA][SPECTRUM_BANDS];
} VoiceObjective;

/* No sentence has more tokens than frames. */
typedef struct {
    VoiceTexts texts;
    const SpeechFrame *frames; /* normalised */
    Sequences spans;
} VoiceBatch;

/* An orthonormal cosine transform. */
void voice_cosine_basis(float basis[VOICE_CEPSTRA][SPECTRUM_BANDS]);

/* Scales that by the cepstra's variances in the corpus. */
void voice_scale_basis(float basis[VOICE_CEPSTRA][SPECTRUM_BANDS], const double *variances);

/* Adds to `losses`, and leaves the backward pass to the caller. For a batch of one, an `alignment`
 * gets [frames][tokens] floats from 0 to 1. */
void voice_objective(Context *context, const VoiceNetwork *network, const VoiceObjective *objective,
                     const VoiceBatch *batch, int64_t updates, Losses *losses, Buffer *alignment);

#endif
