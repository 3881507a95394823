/* The voice's part of report.html: a held-out sentence's alignment, its spectra and its sound. */
#ifndef ASR_TRAIN_TASKS_VOICE_SAMPLES_H
#define ASR_TRAIN_TASKS_VOICE_SAMPLES_H

#include "train/tasks/voice/examples.h"

/* `text` is the example's, and `alignment` is as voice_objective gives it. */
bool sample_report(Context *context, const VoiceNetwork *network, const VoiceExample *example,
                   VoiceTexts text, const Buffer *alignment, Buffer *html, Error *error);

#endif
