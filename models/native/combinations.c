#include "models/native/combinations.h"

bool combinations_check(const TransformerConfig *config, Error *error)
{
    bool text = config->source == SOURCE_TEXT, transducer = config->head == HEAD_TRANSDUCER;
    bool at_once = writes_at_once(config), moves = config->cross.kind != ATTENTION_ORDINARY;
    const struct {
        bool clash;
        const char *reason;
    } rules[] = {
        {text && config->ctc, "source=text cannot go with CTC, which needs more positions than "
                              "tokens; set ctc_weight=0, or start from the text preset"},
        {text && (config->chunk || transducer),
         "source=text cannot go with encoder_chunk or decoder=transducer, which follow audio as it "
         "arrives"},
        {is_conformer(config) && config->chunk,
         "encoder_positions=relative cannot go with encoder_chunk; use rotary, or limit what a "
         "position sees with encoder_context alone"},
        {is_conformer(config) && !config->convolution_taps,
         "encoder_positions=relative makes Conformer blocks, which need convolution_taps above 0"},
        {config->chunk && !config->encoder.context,
         "encoder_chunk needs encoder_context, the positions before a chunk that it sees"},
        {config->views && config->encoder.layers < 2,
         "views needs an earlier layer to read; set encoder_layers to 2 or more"},
        {transducer && (config->views || moves),
         "decoder=transducer has no cross-attention, so it cannot go with views, and attention "
         "must be ordinary"},
        {at_once && moves, "attention must be ordinary with this decoder, since the other kinds "
                           "carry on from the token before"},
        {at_once && (config->decoder.position_kind == POSITIONS_ROTARY || config->width % 2),
         "decoder_positions must be sinusoidal or learned with this decoder, and width even, since "
         "its inputs differ only by position"},
        {config->head == HEAD_MASK_CTC && !config->ctc,
         "decoder=mask-ctc needs a CTC head; set ctc_weight above 0"},
        {config->head == HEAD_ONE_PASS &&
             (config->row_length < 2 || config->row_length > config->decoder.positions),
         "row_length must be at least 2, and within the decoder's positions"},
        {config->copies && config->head != HEAD_ATTENTION,
         "copy needs decoder=attention, since what may be copied depends on the tokens so far"},
        {config->copies && text && config->tied_output,
         "copy from text cannot go with tied_output, since unknown characters have embeddings and "
         "no outputs"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].clash) return FAIL(error, ASR_ERROR_FORMAT, "%s", rules[i].reason);
    }
    return true;
}
