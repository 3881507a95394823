/* Which model gets a span, by the language that a small Whisper hears in it. That is often wrong
 * about an accent or a short phrase, so in doubt the main model gives a second opinion: it is sure
 * of its text only in its own languages. */
#ifndef ASR_TRANSCRIBE_LANGUAGE_HANDOVER_H
#define ASR_TRANSCRIBE_LANGUAGE_HANDOVER_H

#include "decode/timing/alignment.h"
#include "models/registry/model_set.h"
#include "transcribe/windows/span.h"

/* For a span whose language has been set. `scores` are NULL unless they are of just its audio, and
 * `before` is what was spoken before it, or NULL. It may change the language to the main model's.
 */
void handover_choose(AudioSpan *span, const ModelSet *models, const LanguageScores *scores,
                     const ModelLanguage *before);

/* Whether the main model has passed its trial, with the text that stands for a window. */
bool handover_trial_passed(const AudioSpan *span, const Alignment *text, MelFrames mel);

/* For a larger Whisper that has identified a span's language again: the one to write it in. */
const ModelLanguage *handover_settle_language(const Slot *slot, const AudioSpan *span);

#endif
