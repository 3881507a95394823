/* A decoder makes text from an encoded window. Each is one file in decoders/, and one line in the
 * list here. Its functions return false if the model's output is not finite; other failures go to
 * the context. */
#ifndef ASR_DECODE_DECODER_H
#define ASR_DECODE_DECODER_H

#include "decode/timing/alignment.h"

struct Decoder {
    const char *options; /* those that it takes among the decoders' own, with a space around each */
    double ctc_share;    /* of its score, if it does not take ctc-weight */
    bool needs_ctc;      /* the slot runs the CTC head before it begins */

    /* Optional: fills in its own defaults, and returns the decoder that the settings come to. */
    const Decoder *(*settle)(Settings *settings, const Model *model);

    /* Optional: whether it can go on from committed text as a chunked encoder's output grows. */
    bool (*streams)(const TransformerConfig *config);

    /* `encoding` lasts for this call, and is NULL for another attempt at the same one. */
    bool (*begin)(Slot *slot, Context *context, const Encoding *encoding);

    /* Optional: the same for several slots at once, whose sequences are in that order. */
    bool (*begin_batch)(Slot *const *slots, Context *context, const Encoding *encoding);

    /* These two are for a decoder that goes a token at a time in the scheduler's batch. They are
     * called, around batch_run, while it leaves `slot->searching` set. */
    void (*ask)(Slot *slot, Batch *batch);
    bool (*step)(Slot *slot, Context *context);

    /* Optional: fills in the hypotheses of the slot's result, if `begin` has not. */
    bool (*finish)(Slot *slot);

    /* Fills in the rest of an alignment from its tokens, unless a CTC head has. */
    void (*time_tokens)(Slot *slot, Batch *batch, Context *context, Alignment *alignment);
};

#define DECODER_LIST(X)                                                                            \
    X(attention_decoder, "attention")                                                              \
    X(ctc_decoder, "ctc")                                                                          \
    X(joint_decoder, "joint")                                                                      \
    X(transducer_decoder, "transducer")                                                            \
    X(cmlm_decoder, "cmlm")                                                                        \
    X(one_pass_decoder, "one-pass")                                                                \
    X(mask_ctc_decoder, "mask-ctc")                                                                \
    X(tdt_decoder, "tdt")

#define DECODER_DECLARATION(symbol, name) extern const Decoder symbol;
DECODER_LIST(DECODER_DECLARATION)

#define DECODER_CHOICE(symbol, name) "|" name
#define DECODER_CHOICES "auto" DECODER_LIST(DECODER_CHOICE)

/* The one that the option "decoder" names, or NULL for auto. */
const Decoder *decoder_named(const Settings *settings);

bool decoder_takes(const Decoder *decoder, const char *option);

/* The names of a model's decoders, with commas between. */
typedef struct {
    char text[128];
} DecoderNames;
DecoderNames decoders_of(const Model *model);

/* Refuses a decoder that the model or the other settings rule out. Otherwise makes `decoder`,
 * `ctc_weight`, `length_scale`, `length_penalty` and `phrase_bonus` what the model will use. */
bool settings_choose_decoder(Settings *settings, const Model *model, Error *error);

/* Whether live text with this decoder comes from an encoder that takes each chunk once. */
bool decoder_streams_chunks(const Decoder *decoder, const Settings *settings, const Model *model);

static inline bool settings_stream_chunks(const Settings *settings, const Model *model)
{
    return decoder_streams_chunks(settings->decoder, settings, model);
}

#endif
