/* Beam search or sampling from an autoregressive Transformer decoder. */
#include "decode/decoders/token_search.h"

/* Only monotonic heads never look beyond the audio that has come. */
static bool streams(const TransformerConfig *config)
{
    return cross_has_stops(&config->cross);
}

const Decoder attention_decoder = {
    .options = TOKEN_SEARCH_OPTIONS "temperature ",
    .streams = streams,
    .begin = token_search_begin,
    .ask = token_search_ask,
    .step = token_search_step,
    .finish = token_search_finish,
    .time_tokens = align_by_decoder,
};
