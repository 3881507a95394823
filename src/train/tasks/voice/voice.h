/* Training a voice from recordings and their text. */
#ifndef ASR_TRAIN_TASKS_VOICE_VOICE_H
#define ASR_TRAIN_TASKS_VOICE_VOICE_H

#include "train/loop/observer.h"
#include "train/tasks/request.h"
#include "train/tasks/voice/config.h"

/* Trains to the end, or resumes. `lexicon` is a file, "none", or NULL for the language's own. */
bool train_voice(const VoiceTraining *config, const TrainRequest *request, const char *lexicon,
                 const Observer *observer, Error *error);

#endif
