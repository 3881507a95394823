/* Which decoders a model has, and which one a job gets. */
#ifndef ASR_TRANSCRIBE_DECODERS_H
#define ASR_TRANSCRIBE_DECODERS_H

#include "transcribe/settings.h"

/* Their names, with commas between. */
const char *decoders_of(const TransformerConfig *config);

/* Refuses a decoder that the model or the other settings rule out. Otherwise makes `decoder`,
 * `ctc_weight`, `length_scale` and `length_penalty` what the model will use. */
bool settings_choose_decoder(Settings *settings, const Model *model, Error *error);

/* After that: whether the text is searched for a token at a time, in the scheduler's batch. */
static inline bool settings_search_by_token(const Settings *settings)
{
    return settings->decoder != DECODER_CTC && settings->decoder < DECODER_TRANSDUCER;
}

/* Also after it: whether live text comes from an encoder that takes each chunk once. */
bool settings_stream_chunks(const Settings *settings, const Model *model);

#endif
