/* A voice's config.json: its network's shape, its tokens, and its corpus's statistics. */
#ifndef ASR_MODELS_VOICE_CONFIG_H
#define ASR_MODELS_VOICE_CONFIG_H

#include "frontend/features/spectrum.h"
#include "text/interner.h"

#define VOICE_MODEL_TYPE "asr-voice"
#define VOICE_LEXICON "lexicon.tsv"
#define VOICE_DESIGNS "parallel|autoregressive"

enum { DESIGN_PARALLEL, DESIGN_AUTOREGRESSIVE };
enum { VOICE_MAX_LAYERS = 16, VOICE_MAX_SYMBOLS = 65536, VOICE_HEADS = 4 };

/* Each is a key in config.json and in training. */
#define VOICE_SIZES(X)                                                                             \
    X(width, VOICE_HEADS, 2048, "of the encoder and the decoder")                                  \
    X(feed_forward, 1, 8192, "hidden units a block")                                               \
    X(taps, 1, 31, "odd: the width of a block's convolution")                                      \
    X(word_layers, 0, VOICE_MAX_LAYERS, "blocks in the encoder that see one word")                 \
    X(sentence_layers, 0, VOICE_MAX_LAYERS, "blocks after those, that see its neighbours")         \
    X(decoder_layers, 1, VOICE_MAX_LAYERS, "blocks in the decoder")                                \
    X(frames_per_step, 1, 16, "that an autoregressive decoder writes")

#define VOICE_SIZE_FIELD(name, least, most, help) int name;
typedef struct {
    int design;
    VOICE_SIZES(VOICE_SIZE_FIELD)
} VoiceShape;

/* Every voice's first symbols. */
#define SYMBOL_SILENCE "<silence>"
enum { TOKEN_SILENCE, TOKEN_SPACE };

/* Start from {0}. */
typedef struct {
    VoiceShape shape;
    /* A token is a symbol's number. Pauses come first; then letters, and phonemes as "/AH/". */
    Interner symbols;
    int pauses;
    char language[8]; /* a code, or "" */
    bool has_lexicon;
    bool tracks_place; /* an autoregressive decoder is told where it last attended */

    /* Of the training data. */
    float band_means[SPECTRUM_BANDS], pitch_mean;
    double frames_per_token;
    int longest_tokens;
} VoiceConfig;

/* Fails with a usage error. */
bool voice_shape_check(const VoiceShape *shape, Error *error);

/* Call voice_config_free even if this fails. */
bool voice_config_read(VoiceConfig *config, const char *folder, Error *error);
bool voice_config_write(const VoiceConfig *config, const char *folder, Error *error);
void voice_config_free(VoiceConfig *config);

/* The network's frames have a mean of 0 and a spread near 1, in these units of the logarithms. */
#define BAND_UNIT 2.0f
#define PITCH_UNIT 0.2f

SpeechFrame voice_normalize(const VoiceConfig *config, const SpeechFrame *frame);
SpeechFrame voice_restore(const VoiceConfig *config, const SpeechFrame *normal);

#endif
