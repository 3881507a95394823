/* The files beside the weights that make a Hugging Face folder of a fine-tuned Whisper. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_FOLDER_H
#define ASR_TRAIN_TASKS_FINETUNE_FOLDER_H

#include "data/corpus/packing.h"
#include "decode/model.h"
#include "train/loop/run_folder.h"
#include "train/tasks/finetune/row_languages.h"

#define RUN_ADAPTER "adapter"

typedef struct {
    const Model *original;
    const WeightFiles *files;   /* the original's */
    const PackingSource *texts; /* whose tokens are no longer suppressed */
    TunedLanguage language;
    bool short_context, lora;
} Description;

bool folder_describe_whisper(const RunFolder *folder, const Description *description, Error *error);

#endif
