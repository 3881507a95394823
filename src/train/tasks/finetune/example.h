/* One packed window, as Whisper's encoder and decoder are fed it. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_EXAMPLE_H
#define ASR_TRAIN_TASKS_FINETUNE_EXAMPLE_H

#include "data/corpus/packing.h"
#include "decode/model.h"
#include "frontend/features/augment.h"
#include "frontend/features/log_mel.h"

enum { UNSCORED = -1 };

/* The start, language and task tokens, and three timestamps. */
enum { LESSON_SPECIAL_TOKENS = 6 };

typedef struct {
    const Model *model;
    float *features; /* [window frames][bins], padded in full */
    int frames;      /* before the padding */
    /* For each of the decoder's rows: */
    int rows;
    int32_t *inputs, *targets; /* a target may be UNSCORED */
    float *centres,
        *lengths; /* of a text target's place and utterance, in encoder positions; else 0 */

    LogMel *log_mel;
    float *samples;
    Buffer clip, changed, mel, earlier;
} WindowExample;

/* Borrows the model, whose weights it does not need. Call example_free even if this fails. */
bool example_init(WindowExample *example, const Model *model, Error *error);
void example_free(WindowExample *example);

/* The rows' languages must be codes of Whisper's. */
bool example_set_text(WindowExample *example, const PackedWindow *window, Error *error);
bool example_set_audio(WindowExample *example, const PackedWindow *window, const MaskPolicy *masks,
                       Error *error);

/* Appends a table with each row's input and target. */
void example_describe(const WindowExample *example, Buffer *out);

#endif
