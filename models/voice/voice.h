/* A trained voice, from its folder. Read-only once open. */
#ifndef ASR_MODELS_VOICE_VOICE_H
#define ASR_MODELS_VOICE_VOICE_H

#include "models/voice/network.h"
#include "models/weights/weights.h"
#include "text/spoken/lexicon.h"

/* Must not move. */
typedef struct {
    VoiceConfig config;
    VoiceNetwork network;
    Weights weights;
    Lexicon lexicon; /* may be empty */
} VoiceModel;

/* Call voice_model_close even if this fails. */
bool voice_model_open(VoiceModel *voice, const char *folder, Error *error);
void voice_model_close(VoiceModel *voice);

#endif
