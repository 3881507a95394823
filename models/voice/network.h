/* A voice's parameters, and the text encoder that both designs share. It has convolutions and no
 * positions, so a sentence may have any length. */
#ifndef ASR_MODELS_VOICE_NETWORK_H
#define ASR_MODELS_VOICE_NETWORK_H

#include "models/layers/parameters.h"
#include "models/voice/config.h"

enum {
    FRAME_VALUES = sizeof(SpeechFrame) / sizeof(float),
    VOICE_CEPSTRA = 20, /* in which tokens are aligned with frames */
    TOKEN_PLACES = 3,   /* the features of a token's place in its sentence */
    FRAME_PLACES = 5,   /* and of a frame's in its token, with its pitch */
    PROSODY_LAYERS = 2,
};

typedef struct {
    Norm norm;
    Linear expand, contract;
} VoiceFeedForward;

/* ConvNeXt's. */
typedef struct {
    Linear filter;
    VoiceFeedForward feed_forward;
} ConvBlock;

typedef struct {
    Norm norm;
    Linear query, key, value, out;
} VoiceAttention;

typedef struct {
    VoiceAttention attention;
    VoiceFeedForward feed_forward;
} CausalBlock;

typedef struct {
    Weight embedding;
    Convolution convolution;
    Linear lone_means, means;
} AlignerParts;

typedef struct {
    ConvBlock prosody[PROSODY_LAYERS];
    Linear duration, pitch;
    Linear place;
    ConvBlock blocks[VOICE_MAX_LAYERS];
    Linear envelope, harmonics, voicing;
} ParallelParts;

typedef struct {
    Linear prenet[3];
    CausalBlock blocks[VOICE_MAX_LAYERS];
    VoiceAttention cross; /* after the first block, with one head */
    Linear frames, stop;
} AutoregressiveParts;

/* Must not move once it is declared. */
typedef struct {
    const VoiceConfig *config;
    ParameterList parameters;
    MelBank bank;
    Weight embedding;
    ConvBlock word_blocks[VOICE_MAX_LAYERS], sentence_blocks[VOICE_MAX_LAYERS];
    Linear place;
    Norm encoder_norm, decoder_norm;
    AlignerParts aligner;
    ParallelParts parallel;
    AutoregressiveParts autoregressive;
} VoiceNetwork;

/* Lists the parameters, and borrows the config. Call voice_network_free even if it fails. */
bool voice_network_declare(VoiceNetwork *network, const VoiceConfig *config, Error *error);
void voice_network_free(VoiceNetwork *network);

/* A batch of sentences, none of them empty. It must last until the backward pass. */
typedef struct {
    const int32_t *tokens;
    Sequences sentences;
} VoiceTexts;

static inline int voice_token_count(VoiceTexts texts)
{
    return texts.sentences.offsets[texts.sentences.count];
}

/* [tokens][width] */
Tensor voice_encode(Context *context, const VoiceNetwork *network, VoiceTexts texts);

/* The residual plus the layer's result for x. */
Tensor voice_feed_forward(Context *context, const VoiceFeedForward *layer, Tensor x,
                          Tensor residual);
Tensor voice_convolve(Context *context, const ConvBlock *blocks, int count, Tensor x,
                      Sequences sequences);

#endif
