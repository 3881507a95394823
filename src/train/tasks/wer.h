/* The word errors of a model on the held-out utterances, with a few of them to look at. */
#ifndef ASR_TRAIN_TASKS_WER_H
#define ASR_TRAIN_TASKS_WER_H

#include "base/buffer.h"
#include "data/manifest/manifest.h"
#include "score/errors.h"

enum { WER_SAMPLES = 12, WER_PICTURES = 2 };

typedef struct {
    const char *id;
    char *reference, *hypothesis; /* normalised */
} SampleError;

typedef struct {
    const Utterance *row;
    Buffer png;
} AlignmentPicture;

/* Start from {0}. It borrows from the rows that it was measured on. */
typedef struct {

    ErrorCounts errors;
    SampleError samples[WER_SAMPLES];
    AlignmentPicture pictures[WER_PICTURES];
    int sample_count, picture_count;
} WerResult;

/* Counts the errors in each row's hypothesis, and keeps samples of them. */
bool wer_score(WerResult *result, const Utterance *rows, char *const *hypotheses, size_t count,
               Error *error);

/* Refuses a manifest that has no words to score, or a text that cannot be normalised. */
bool wer_check_rows(const Manifest *manifest, Error *error);

void wer_free(WerResult *result);

#endif
