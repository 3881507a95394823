/* What each token should sound like, from which training finds where it is said. */
#ifndef ASR_MODELS_VOICE_ALIGNER_H
#define ASR_MODELS_VOICE_ALIGNER_H

#include "models/voice/network.h"

/* Each token's expected cepstrum, [tokens][VOICE_CEPSTRA]. */
typedef struct {
    Tensor alone;
    Tensor in_context; /* of the token on either side, which may make a letter silent */
} TokenMeans;

TokenMeans aligner_means(Context *context, const VoiceNetwork *network, VoiceTexts texts);

#endif
