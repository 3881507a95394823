/* The second stage: from a sentence's tokens to sound. */
#ifndef ASR_SYNTHESIZE_RENDER_H
#define ASR_SYNTHESIZE_RENDER_H

#include "models/voice/network.h"
#include "synthesize/vocoder.h"

typedef struct {
    double speed;
    uint64_t seed;
    bool noise; /* in an autoregressive voice's pre-net */
} Delivery;

/* Start from {0}. One belongs to one thread at a time. */
typedef struct {
    Vocoder vocoder;
    Buffer frames; /* the latest sentence's SpeechFrames, at a speed of 1 */
    Buffer paced;
} Renderer;

/* Appends floats. The tokens begin and end with a silence, and their sound depends on nothing that
 * was rendered before. The context is reset. */
bool render_tokens(Renderer *renderer, Context *context, const VoiceNetwork *network,
                   const int32_t *tokens, int count, Delivery delivery, Buffer *samples,
                   Error *error);

/* The same for the spectra in `renderer->frames`. */
bool render_frames(Renderer *renderer, const MelBank *bank, Delivery delivery, Buffer *samples,
                   Error *error);

void renderer_free(Renderer *renderer);

#endif
