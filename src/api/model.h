#ifndef ASR_API_MODEL_H
#define ASR_API_MODEL_H

#include "models/whisper/whisper.h"

struct asr_model {
    Whisper whisper;
    char *description;
};

#endif
