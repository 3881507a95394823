/* The word errors of a model on the held-out utterances, with a few of them to look at. */
#ifndef ASR_TRAIN_TASKS_WER_H
#define ASR_TRAIN_TASKS_WER_H

#include "base/buffer.h"
#include "data/manifest/manifest.h"
#include "score/errors.h"
#include "train/loop/measures.h"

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
    Unit unit;
    ErrorCounts errors;
    uint64_t *row_counts; /* [rows][errors, length] */
    size_t row_count;
    SampleError samples[WER_SAMPLES];
    AlignmentPicture pictures[WER_PICTURES];
    int sample_count, picture_count;
} WerResult;

/* Characters for scripts that put no spaces between words, and else words. */
Unit wer_unit(const Utterance *rows, size_t count);

/* Renames the figure if these rows are scored by their characters. */
void wer_name_figure(const Manifest *rows, Figure *figure);

/* The 95% interval of one rate less another on the same rows; NANs if there are too few. */
bool wer_compare(const WerResult *result, const WerResult *baseline, double *low, double *high,
                 Error *error);

/* Counts the errors in each row's hypothesis, and keeps samples of them. */
bool wer_score(WerResult *result, const Utterance *rows, char *const *hypotheses, size_t count,
               Error *error);

/* Refuses a manifest that has no words to score, or a text that cannot be normalised. */
bool wer_check_rows(const Manifest *manifest, Error *error);

void wer_free(WerResult *result);

#endif
