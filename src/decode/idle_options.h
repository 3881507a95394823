/* Refuses an option that was given and cannot act. One that asks for what happens anyway, such as
 * a beam of 1 for a decoder with no search, passes. */
#ifndef ASR_DECODE_IDLE_OPTIONS_H
#define ASR_DECODE_IDLE_OPTIONS_H

#include "decode/settings.h"

/* Those that the other options rule out, whatever the model. */
bool idle_options_check(const Settings *settings, Error *error);

/* Those that the model rules out, or the decoder that settings_choose_decoder picks. */
bool idle_options_check_model(const Settings *settings, const Model *model, const Decoder *decoder,
                              Error *error);

#endif
