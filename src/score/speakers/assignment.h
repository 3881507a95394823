/* The best one-to-one pairing of two sets, by the Hungarian method. */
#ifndef ASR_SCORE_SPEAKERS_ASSIGNMENT_H
#define ASR_SCORE_SPEAKERS_ASSIGNMENT_H

#include "base/error.h"

#define UNASSIGNED SIZE_MAX

typedef struct {
    double *gains; /* [rows, columns], none of them negative */
    size_t rows, columns;
} GainTable;

/* Returns the column of each row for which the gains add up to most, or UNASSIGNED where the
 * columns run out. The caller frees it. */
size_t *assignment_solve(GainTable table, Error *error);

#endif
