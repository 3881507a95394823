#ifndef ASR_API_MODEL_H
#define ASR_API_MODEL_H

#include "decode/model.h"

struct asr_model {
    Model model;
    char *description;
};

#endif
