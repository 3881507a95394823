#ifndef ASR_API_MODEL_H
#define ASR_API_MODEL_H

#include "models/model.h"

struct asr_model {
    Model model;
    char *description;
};

#endif
