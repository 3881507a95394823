/* One packed window, as a model's encoder and decoder are fed it. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_EXAMPLE_H
#define ASR_TRAIN_TASKS_FINETUNE_EXAMPLE_H

#include "data/corpus/packing.h"
#include "decode/finetuning.h"
#include "frontend/features/augment.h"
#include "frontend/features/log_mel.h"

typedef struct {
    const Model *model;
    float *features; /* [window frames][bins], padded in full */
    int frames;      /* before the padding */
    DecoderRows rows;

    LogMel *log_mel;
    float *samples;
    Buffer clip, changed, mel;
} WindowExample;

/* Borrows the model, whose weights it does not need. Call example_free even if this fails. */
bool example_init(WindowExample *example, const Model *model, Error *error);
void example_free(WindowExample *example);

/* The rows' languages must be codes of the model's. */
bool example_set_text(WindowExample *example, const PackedWindow *window, Error *error);
bool example_set_audio(WindowExample *example, const PackedWindow *window, const MaskPolicy *masks,
                       Error *error);

/* Appends a table with each row's input and target. */
void example_describe(const WindowExample *example, Buffer *out);

#endif
