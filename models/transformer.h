/* The one network: a convolutional stem, a Transformer encoder and an autoregressive decoder. */
#ifndef ASR_MODELS_TRANSFORMER_H
#define ASR_MODELS_TRANSFORMER_H

#include "models/parameters.h"
#include "ops/ops.h"

enum { STEM_STRIDE = 2 }; /* mel frames in one encoder position */

typedef struct {
    int layers, heads;
    int hidden;    /* the feed-forward width */
    int positions; /* the longest sequence */
} StackConfig;

typedef struct {
    int mel_bins, width, vocabulary;
    StackConfig encoder, decoder;
    bool tied_output; /* the output layer is the token embedding */
} TransformerConfig;

typedef struct {
    Norm norm;
    Linear query, key, value, output;
} Attention;

typedef struct {
    Norm norm;
    Linear expand, contract;
} FeedForward;

typedef struct {
    Attention self, cross; /* an encoder's block has no `cross` */
    FeedForward feed_forward;
} Block;

typedef struct {
    Weight positions;
    Block *blocks;
    Norm norm;
} Stack;

typedef struct {
    TransformerConfig config;
    Convolution stem[2];
    Stack encoder, decoder;
    Weight tokens, output;
    ParameterList parameters; /* points into this struct, which therefore must not move */
} Transformer;

/* Lists the parameters, which have no values yet. Call transformer_free even if it fails. */
bool transformer_init(Transformer *model, const TransformerConfig *config, Error *error);
void transformer_free(Transformer *model);

/* mel[frames][mel_bins] to [positions][width]. Replaces `sequences` with those of the result. */
Tensor transformer_encode(Context *context, const Transformer *model, Tensor mel,
                          Sequences *sequences);

/* Stores each decoder layer's keys and values for one encoded sequence. */
void transformer_remember(Context *context, const Transformer *model, Tensor encoded,
                          const Memory *layers);

/* Is shown the cross-attention scores [rows][encoder positions] of chosen heads, and may overwrite
 * them. For a batch of one cached sequence. */
typedef struct {
    const bool *heads; /* [decoder layers][heads] */
    void (*observe)(void *user, float *scores);
    void *user;
} AttentionProbe;

typedef struct {
    Sequences sequences; /* rows that listen to the same audio */
    const int32_t *tokens, *positions;

    /* Teacher forcing: each sequence is one whole text. */
    Tensor encoded;
    Sequences encoded_sequences;

    /* Decoding, when `views` is set: a sequence is a prompt, or one token of each beam. */
    const CacheView *views;        /* of each row */
    const Memory *const *memories; /* of each sequence */
    const AttentionProbe *probe;   /* optional */
} DecoderInput;

/* The final state of each row. */
Tensor transformer_decode(Context *context, const Transformer *model, const DecoderInput *input);

/* [count][vocabulary] for the listed rows of those states, or for all if `rows` is NULL. */
Tensor transformer_logits(Context *context, const Transformer *model, Tensor states,
                          const int32_t *rows, int count);

#endif
