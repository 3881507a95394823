/* Makes rows for training from recordings and the text beside them. pairs_find comes before this,
 * and tables_format after it. */
#ifndef ASR_PREPARE_PREPARE_H
#define ASR_PREPARE_PREPARE_H

#include "prepare/recording.h"

typedef struct {
    TextOptions text;
    const asr_options *recognition; /* for choosing tracks, and for cutting long audio */
    double least_match;             /* the share of a cut piece's characters that must match */
} PrepareOptions;

/* Gives a Recording for each pair, which it borrows. One that fails has no rows, and is noted and
 * counted in the pairs' faults. This fails only if there is no going on. */
Recording *prepare_recordings(Pairs *pairs, const PrepareOptions *options,
                              const PrepareObserver *observer, Error *error);

/* Accepts NULL. */
void prepare_free(Recording *recordings, size_t count);

#endif
