/* The attention decoder's beam search, scored with CTC's prefixes too (Watanabe et al., 2017). */
#include <math.h>

#include "decode/decoders/token_search.h"

static const Decoder *settle(Settings *settings, const Model *model)
{
    /* CTC scores a text against all of the audio, which live text does not have yet. */
    if (!decoder_named(settings) && isnan(settings->ctc_weight) &&
        decoder_streams_chunks(&attention_decoder, settings, model))
        return &attention_decoder;
    if (settings->temperature > 0 ||
        !((isnan(settings->ctc_weight) ? model->ctc_weight : settings->ctc_weight) > 0))
        return &attention_decoder;
    if (isnan(settings->ctc_weight)) settings->ctc_weight = model->ctc_weight;
    /* CTC already charges for speech that a short hypothesis leaves out. */
    if (isnan(settings->length_penalty)) settings->length_penalty = 0;
    return &joint_decoder;
}

const Decoder joint_decoder = {
    .options = TOKEN_SEARCH_OPTIONS "ctc-weight ",
    .needs_ctc = true,
    .settle = settle,
    .begin = token_search_begin,
    .ask = token_search_ask,
    .step = token_search_step,
    .finish = token_search_finish,
    .time_tokens = align_by_decoder,
};
