#ifndef ASR_API_MODEL_H
#define ASR_API_MODEL_H

#include "models/registry/model_set.h"

struct asr_model {
    ModelSet *set;
    char *description;
};

#endif
