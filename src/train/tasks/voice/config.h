/* The keys that describe a voice and how to train it. */
#ifndef ASR_TRAIN_TASKS_VOICE_CONFIG_H
#define ASR_TRAIN_TASKS_VOICE_CONFIG_H

#include "base/options/options.h"
#include "models/voice/presets.h"
#include "train/loop/schedule.h"
#include "train/tasks/voice/objective.h"

/* Owns no memory. */
typedef struct {
    VoiceShape shape;
    VoiceObjective objective;
    LoopSettings loop;
    double longest_seconds, batch_seconds, letter_share;
} VoiceTraining;

extern const OptionTable voice_training_table;

/* Whether it is a voice's preset, or a file that names one or sets `design`. */
bool voice_training_is_named(const char *source);

/* As config_load. */
bool voice_training_load(VoiceTraining *config, const char *source, char *const *overrides,
                         int count, Error *error);

#endif
