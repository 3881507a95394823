/* The keys that describe a model and how to train it from scratch. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_CONFIG_H
#define ASR_TRAIN_TASKS_RECOGNITION_CONFIG_H

#include "base/options/options.h"
#include "data/corpus/loader.h"
#include "models/native/native.h"
#include "train/loop/schedule.h"
#include "train/tasks/recognition/objective.h"

/* Owns no memory. */
typedef struct {
    NativeConfig model;    /* all but the language, and the vocabulary's true size */
    int vocabulary;        /* as asked for */
    double window_seconds; /* the same */
    Objective objective;
    LoopSettings loop;
    LoaderSettings loader;
    int valid_beam;
    int longest_text;                         /* in characters */
    int longest_characters, batch_characters; /* with a text source, like the next */
    bool source_merges;
} TrainConfig;

#define ADAM_EPSILON 1e-8

enum { TRAIN_MAX_KEYS = 128 };
extern const OptionTable train_config_table;

/* Fills in what follows from the keys, and refuses keys that contradict each other. */
bool train_config_complete(TrainConfig *config, Error *error);

/* The part of that which concerns the model alone. */
bool train_config_check_model(const TrainConfig *config, Error *error);

#endif
