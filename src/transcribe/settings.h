/* The options of models, recognisers and jobs. */
#ifndef ASR_TRANSCRIBE_SETTINGS_H
#define ASR_TRANSCRIBE_SETTINGS_H

#include "base/options.h"

enum { TASK_TRANSCRIBE, TASK_TRANSLATE };
enum { PRECISION_INT8, PRECISION_F32 };
enum { MAX_BEAM = 16, MAX_BATCH = 64 };

typedef struct asr_options {
    char *model;
    int precision;

    int threads, batch; /* 0 while unset */
    int device;

    char *language;
    int task;
    int beam, nbest, seed;
    double temperature, length_penalty;
    char *prompt;
    bool word_times, no_fallback, reference;
    double start, end;
} Settings;

extern const OptionTable settings_table;

/* Whether the settings leave the language to be detected. */
bool settings_detect_language(const Settings *settings);

#endif
