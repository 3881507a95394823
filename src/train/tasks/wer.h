/* How a model did on the held-out utterances, with a few of them to look at. */
#ifndef ASR_TRAIN_TASKS_WER_H
#define ASR_TRAIN_TASKS_WER_H

#include "data/manifest/manifest.h"
#include "score/errors.h"
#include "train/tasks/recognition/objective.h"

enum { VALIDATION_SAMPLES = 12, VALIDATION_PICTURES = 2 };

typedef struct {
    const char *id;
    char *said, *heard; /* normalised */
} SampleError;

typedef struct {
    const Utterance *row;
    Buffer png;
} AlignmentPicture;

/* Start from {0}. It borrows from the rows that it was measured on. */
typedef struct {
    Losses losses;
    ErrorCounts errors;
    SampleError samples[VALIDATION_SAMPLES];
    AlignmentPicture pictures[VALIDATION_PICTURES];
    int sample_count, picture_count;
} Validation;

/* Counts the errors in what was heard of each row, and keeps samples of them. */
bool validation_score(Validation *validation, const Utterance *rows, char *const *heard,
                      size_t count, Error *error);

/* Refuses a manifest that has no words to score, or a text that cannot be normalised. */
bool validation_check_rows(const Manifest *manifest, Error *error);

/* Whether its WER is above another, on the same words, by more than two standard errors. */
bool validation_clearly_worse(const Validation *validation, double other_wer);

void validation_free(Validation *validation);

#endif
