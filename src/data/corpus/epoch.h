/* Decides an epoch's batches from lengths alone: the order, the speeds and what is joined. */
#ifndef ASR_DATA_CORPUS_EPOCH_H
#define ASR_DATA_CORPUS_EPOCH_H

#include "data/corpus/loader.h"

typedef enum { SPEED_SLOW, SPEED_NORMAL, SPEED_FAST, SPEED_COUNT } Speed;

static inline double speed_factor(Speed speed, double spread)
{
    return 1 + ((int)speed - SPEED_NORMAL) * spread;
}

typedef struct {
    size_t row;
    Speed speed;
} ChainLink;

/* Rows that are played one after another. */
typedef struct {
    const ChainLink *pieces;
    size_t count, samples;
    double rank;  /* for sorting: its length, blurred */
    uint64_t key; /* for its masks */
} Chain;

typedef struct {
    const Corpus *corpus;
    const LoaderSettings *settings;
    const size_t *token_offsets; /* [rows + 1] */
    size_t batch_count;

    ChainLink *pieces; /* every row once */
    Chain *chains;
    size_t *cuts;  /* [batch_count + 1], in `chains` */
    size_t *order; /* [rows]: of the rows at first, and then of the batches */
} Epoch;

/* Borrows all three. Call epoch_free even if it fails. */
bool epoch_init(Epoch *epoch, const Corpus *corpus, const LoaderSettings *settings,
                const size_t *token_offsets, Error *error);
void epoch_free(Epoch *epoch);

void epoch_plan(Epoch *epoch, int number);

/* The chains of one batch, of which there is at least one. */
const Chain *epoch_batch(const Epoch *epoch, size_t batch, size_t *count);

#endif
