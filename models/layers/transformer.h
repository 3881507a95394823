/* The one network: a stem, a Transformer encoder and a decoder. */
#ifndef ASR_MODELS_LAYERS_TRANSFORMER_H
#define ASR_MODELS_LAYERS_TRANSFORMER_H

#include "models/layers/chunks.h"
#include "models/layers/parameters.h"
#include "ops/attention/alignment.h"
#include "text/tokenizer/stand_ins.h"

enum { STEM_STRIDE = 2 }; /* mel frames in one encoder position of Whisper */

/* Switches over these name every case, and transformer_init refuses any other value. Tables of
 * options set their fields as ints. */
typedef enum {
    POSITIONS_LEARNED,
    POSITIONS_SINUSOIDAL,
    POSITIONS_ROTARY,
    POSITIONS_RELATIVE
} PositionKind;
typedef enum { STEM_1D, STEM_2D, STEM_SEPARABLE } StemKind;
typedef enum { NORM_PRE, NORM_POST } NormKind;
typedef enum {
    ATTENTION_ORDINARY,
    ATTENTION_LOCATION,
    ATTENTION_HARD,
    ATTENTION_CHUNK,
    ATTENTION_LOOKBACK
} CrossKind;
typedef enum { SOURCE_AUDIO, SOURCE_TEXT } SourceKind;
typedef enum { VIEWS_NONE, VIEWS_CONSISTENT, VIEWS_PARALLEL, VIEWS_FINE } ViewsKind;
typedef enum {
    HEAD_ATTENTION,
    HEAD_TRANSDUCER,
    HEAD_CMLM,
    HEAD_ONE_PASS,
    HEAD_MASK_CTC,
    HEAD_TDT, /* a transducer with an LSTM for its predictor, and with durations or none */
    HEAD_NONE /* but CTC */
} HeadKind;

enum { TRAINED_HEAD_COUNT = HEAD_MASK_CTC + 1 }; /* the kinds that can be trained from scratch */
_Static_assert(sizeof(HeadKind) == sizeof(int), "tables of options set these as ints");

enum { MAX_STEM_HALVINGS = 3 };

typedef struct {
    int layers, heads;
    int hidden;                 /* the feed-forward width */
    int positions;              /* the longest sequence */
    PositionKind position_kind; /* rotary needs an even head size, and sinusoidal an even width */
    int context; /* the most positions that self-attention sees on either side; 0 for all */
} StackConfig;

/* The decoder's attention to the audio. Each kind reads only its own fields. */
typedef struct {
    CrossKind kind;
    int text_only_layers;         /* the lowest, which have none */
    int location_taps;            /* odd */
    int stop_heads;               /* a divisor of the decoder's heads */
    int chunk_width, stop_spread; /* as in StopRules */
} CrossConfig;

static inline bool cross_has_stops(const CrossConfig *cross)
{
    switch (cross->kind) {
    case ATTENTION_HARD:
    case ATTENTION_CHUNK:
    case ATTENTION_LOOKBACK:
        return true;
    case ATTENTION_ORDINARY:
    case ATTENTION_LOCATION:
        break;
    }
    return false;
}

/* Of an encoder with relative positions, whose blocks are Conformer's. */
typedef struct {
    bool batch_norm; /* by stored statistics, in the convolution module; else a layer norm */
    bool unbiased_linears, unbiased_convolutions;
} ConformerConfig;

enum { MAX_PREDICTOR_LAYERS = 4, MAX_DURATIONS = 16 };

typedef struct {
    int layers, width;
    int duration_count;           /* 0 for RNN-T */
    int durations[MAX_DURATIONS]; /* in positions */
} TdtConfig;

/* With the later fields at zero, this is Whisper. */
typedef struct {
    int mel_bins, width, vocabulary;
    StackConfig encoder, decoder;
    bool tied_output; /* the output layer is the token embedding */

    StemKind stem;      /* convolutions over time, or over time and frequency */
    int extra_halvings; /* of the frame rate, after the first: 0 to MAX_STEM_HALVINGS - 1 */
    int stem_channels;  /* of a 2-D stem */
    NormKind norm;
    int convolution_taps; /* odd, for a Conformer convolution module in each encoder block; or 0 */
    bool scaled_inputs;   /* by sqrt(width), before positions are added */
    bool ctc;             /* a second output layer, on the encoder */
    CrossConfig cross;

    SourceKind source;
    int chunk; /* positions; above 0 the encoder sees to the end of each chunk, and no further */
    ViewsKind views; /* which earlier encoder layer each decoder layer also reads */
    HeadKind head;   /* what makes the text */
    int row_length;  /* of a one-pass decoder, with at least one EOS */
    bool copies;     /* from its source if that is text, and else from a list of phrases */

    ConformerConfig conformer;
    TdtConfig tdt;
} TransformerConfig;

static inline bool is_conformer(const TransformerConfig *config)
{
    return config->encoder.position_kind == POSITIONS_RELATIVE;
}

/* Mel frames in one encoder position. A sequence's positions are its frames over this, rounded up.
 */
static inline int transformer_stride(const TransformerConfig *config)
{
    return config->source == SOURCE_TEXT ? 1 : 2 << config->extra_halvings;
}

/* Whether the decoder sees its whole text at once, and is not autoregressive. */
static inline bool writes_at_once(const TransformerConfig *config)
{
    switch (config->head) {
    case HEAD_CMLM:
    case HEAD_ONE_PASS:
    case HEAD_MASK_CTC:
        return true;
    case HEAD_ATTENTION:
    case HEAD_TRANSDUCER:
    case HEAD_TDT:
    case HEAD_NONE:
        break;
    }
    return false;
}

/* Tokens after the vocabulary, which stand for a source's unknown characters and can only be
 * copied. */
static inline int transformer_stand_ins(const TransformerConfig *config)
{
    return config->copies && config->source == SOURCE_TEXT ? STAND_INS : 0;
}

typedef struct {
    Norm norm;
    Linear query, key, value, output;
} Attention;

typedef struct {
    Norm norm;
    Linear expand, contract;
} FeedForward;

/* Conformer's, with a layer norm in place of batch norm, which would tie a result to its batch. */
typedef struct {
    Norm norm, inner_norm;
    Linear value, gate, filters, output;
} ConvolutionModule;

typedef struct {
    Attention self;
    Attention cross;               /* in the decoder */
    Linear stop_query, stop_key;   /* for monotonic heads there */
    Weight location_filters;       /* for location-aware ones */
    Norm view;                     /* of an earlier encoder layer */
    ConvolutionModule convolution; /* in the encoder, if it has them */
    FeedForward feed_forward;
} Block;

/* In the layout of Parakeet's checkpoints. */
typedef struct {
    FeedForward first, last;
    Attention self;
    Linear distance_key;
    Weight content_bias, distance_bias; /* of the queries */
    struct {
        Norm norm, inner_norm;
        Linear gated, filters, output; /* the filters are [channels][taps] */
        Weight mean, variance;         /* of a batch norm */
    } convolution;
    Norm norm;
} ConformerBlock;

/* Each halving of a separable stem after its first. The filters are [channels][taps][taps]. */
typedef struct {
    Linear filters, mix;
} SeparableLayer;

typedef struct {
    Linear input, recurrent; /* to the input, forget, cell and output gates */
} LstmLayer;

typedef struct {
    LstmLayer layers[MAX_PREDICTOR_LAYERS];
    Linear text, audio, output;
} Tdt;

typedef struct {
    Weight positions; /* if they are learned */
    Block *blocks;
    Norm norm; /* if the blocks are pre-norm */
} Stack;

/* RNN-T. Its predictor sees only the last tokens, so it has no state. */
typedef struct {
    Linear history, text, audio, output;
} Transducer;

typedef struct {
    Linear query, key, sentinel;
} Pointer;

typedef struct {
    TransformerConfig config;
    Convolution stem[MAX_STEM_HALVINGS + 1];
    int stem_depth;
    Linear stem_output; /* of a 2-D stem */
    SeparableLayer separable[MAX_STEM_HALVINGS - 1];
    Stack encoder, decoder;
    ConformerBlock *conformer; /* in place of the encoder's blocks */
    Weight tokens, output;
    Weight source_tokens; /* in place of the stem */
    Linear ctc, counter;
    Transducer transducer;
    Tdt tdt;
    Pointer pointer;
    ParameterList parameters; /* points into this struct, which therefore must not move */
} Transformer;

/* Lists the parameters, which have no values yet. Call transformer_free even if it fails. */
bool transformer_init(Transformer *model, const TransformerConfig *config, Error *error);
void transformer_free(Transformer *model);

/* mel[frames][mel_bins] to [positions][width]. Replaces `sequences` with those of the result.
 * `sampled` is NULL, or each sequence's from padding_plan. After n blocks comes milestone n. */
Tensor transformer_encode(Context *context, const Transformer *model, Tensor mel,
                          Sequences *sequences, const SampledKeys *sampled);

typedef struct {
    Tensor states; /* [positions][width] */
    Sequences sequences;
    Tensor *earlier; /* with views: what each decoder layer's encoder layer gave */
} Encoding;

/* The same, with what views need. */
Encoding transformer_encode_audio(Context *context, const Transformer *model, Tensor mel,
                                  Sequences sequences, const SampledKeys *sampled);
Encoding transformer_encode_text(Context *context, const Transformer *model, const int32_t *tokens,
                                 Sequences sequences);

/* A Conformer in two parts: the stem and the blocks below `block`, and then the rest. */
Encoding transformer_encode_below(Context *context, const Transformer *model, Tensor mel,
                                  Sequences sequences, int block);
Encoding transformer_encode_from(Context *context, const Transformer *model, Encoding below,
                                 int block);

/* Encodes the next chunk of a stream. `mel` holds the frames of its `count` positions, after those
 * of `before` earlier ones; the stem needs one position on either side, where there is one. */
Tensor transformer_encode_chunk(Context *context, const Transformer *model, Tensor mel, int before,
                                int count, ChunkCache *cache);

/* [positions][vocabulary], for a model with a CTC head. */
Tensor transformer_ctc_logits(Context *context, const Transformer *model, Tensor encoded);

/* Stores each decoder layer's keys and values for one encoded sequence. */
void transformer_store_cross_kv(Context *context, const Transformer *model, Tensor encoded,
                                const CrossKv *layers);

/* The same where each layer attends to its own view, if `views` is set. */
void transformer_store_cross_kv_of_views(Context *context, const Transformer *model, Tensor encoded,
                                         const Tensor *views, const CrossKv *layers);

/* Is shown the cross-attention scores [rows][encoder positions] of chosen heads, and may overwrite
 * them. For a batch of one cached sequence. */
typedef struct {
    const bool *heads; /* [decoder layers][heads] */
    void (*observe)(void *user, float *scores);
    void *user;
} AttentionProbe;

typedef struct {
    Sequences sequences; /* rows that attend to the same audio */
    const int32_t *tokens, *positions;

    /* Teacher forcing: each sequence is one whole text. */
    Tensor encoded;
    Sequences encoded_sequences;
    const Tensor *layer_sources; /* optional: in place of `encoded`, for each layer */
    const SampledKeys *sampled;  /* as given to the encoder */
    Guide guide; /* for the cross-attention of the last `guided_layers`; `chosen` is [layers][heads]
                  */
    int guided_layers;
    double *guide_charge;
    StopTraining stop_training;
    StopCharges *stop_charges; /* optional */
    float head_drop;           /* of monotonic heads */

    /* Decoding, when `cross_kvs` is set. With `views`, a sequence is a prompt, or one token of each
     * beam. */
    const CacheView *views;          /* of each row */
    const CrossKv *const *cross_kvs; /* of each sequence */
    const AttentionProbe *probe;     /* optional */
    const KeyWindow *windows;        /* of each sequence; optional */
    int *reached; /* optional: gets each row's place in the audio, if stops, filters or a window
                     follow it */
} DecoderInput;

/* The final state of each row. */
Tensor transformer_decode(Context *context, const Transformer *model, const DecoderInput *input);

/* [count][vocabulary] for the listed rows of those states, or for all if `rows` is NULL. */
Tensor transformer_logits(Context *context, const Transformer *model, Tensor states,
                          const int32_t *rows, int count);

#endif
