/* Language identification, of a window and of passages in it, from one run of the encoder. */
#ifndef ASR_DECODE_LANGUAGE_ID_H
#define ASR_DECODE_LANGUAGE_ID_H

#include "decode/slot.h"

/* For a slot that has cached its audio. Fills in its `languages` and `no_speech_prob`, and gives
 * its window the likeliest language. False if the model's output is not finite. */
bool language_identify(Slot *slot, Context *context, const Encoding *encoding);

/* 0 unless it is among the likeliest. */
double language_probability(const LanguageScores *scores, const ModelLanguage *language);

#endif
